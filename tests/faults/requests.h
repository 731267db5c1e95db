/* Requests over trial_put_things that between them reach every operator and family of functions. */
#ifndef TESTS_FAULTS_REQUESTS_H
#define TESTS_FAULTS_REQUESTS_H

/* Each list ends in NULL. No answer depends on the plan or on chance. */

/* SELECTs whose plans depend on the mode and the join method. */
extern const char *const joining_queries[];
/* SELECTs that group, sort or drop repeats, and so may spill. */
extern const char *const gathering_queries[];
/* Functions, the syntax's corners, and the other forms. */
extern const char *const other_queries[];
extern const char *const update_requests[];

#endif
