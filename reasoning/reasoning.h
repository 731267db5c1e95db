/* Reasoning: a store's rules, and their conclusions.
 *
 * The conclusions are facts in the index tables, under graphs without a name. None of them is
 * also a premise. Whoever changes a store's quads calls reasoner_catch_up before anything reads
 * them again, and before the commit. */
#ifndef REASONING_REASONING_H
#define REASONING_REASONING_H

#include "reasoning/rule.h"
#include "sparql/exec/solutions.h"

/* Notes which triples a transaction changes, and keeps the compiled rules between transactions. */
extern const derived_index reasoning_index;

typedef struct {
    const trivet_rule_source *sources; /* With none, the store has no rules. */
    size_t count;
    bool all_graphs;
    uint64_t max_conclusions;
} rule_choice;

/* Replaces the rules, and all conclusions. */
trivet_status reasoning_set_rules(const eval_settings *settings, const function_registry *functions,
                                  const rule_choice *choice, trivet_error *err);

/* The rules of one transaction. */
typedef struct reasoner reasoner;

/* Gives NULL for a store without rules. Of the settings, it uses the transaction and the limits. */
trivet_status reasoner_open(const eval_settings *settings, const function_registry *functions,
                            reasoner **out, trivet_error *err);
void reasoner_close(reasoner *r);
const rule_set *reasoner_rules(const reasoner *r);
/* The most conclusions that the store may have. */
uint64_t reasoner_limit(const reasoner *r);

/* Makes the conclusions those of the quads as they are now. */
trivet_status reasoner_catch_up(reasoner *r, trivet_error *err);
/* Works the conclusions out anew, in a transaction that is then thrown away. TRIVET_CORRUPT if they
 * were others. */
trivet_status reasoner_check(reasoner *r, trivet_error *err);

/* One use of a rule. The graph of each fact is where the store has it. */
typedef struct {
    const char *rule; /* NULL for a fact that is asserted. */
    quad conclusion;  /* Zeros for a contradiction. */
    const quad *premises;
    size_t premise_count;
} derivation;

/* Lives as long as the reasoner. Start zeroed. */
typedef struct {
    derivation *items;
    size_t count, capacity;
    uint64_t left_out; /* At least so many more were not listed. */
} derivation_list;

/* Lists up to `most` contradictions that the changes so far have a part in. After so large a change
 * that the conclusions were worked out anew, it lists any. */
trivet_status reasoner_find_contradictions(reasoner *r, size_t most, derivation_list *out,
                                           trivet_error *err);

/* Tells it of quads that a user has asked to delete. */
trivet_status reasoner_note_deletions(reasoner *r, const quad *quads, size_t count,
                                      trivet_error *err);
/* Lists up to `most` of those that are conclusions now, each with a reason. */
trivet_status reasoner_find_undeleted(reasoner *r, size_t most, derivation_list *out,
                                      trivet_error *err);

/* Lists a derivation for each of the facts, after those of its premises, down to asserted ones. No
 * fact has two. TRIVET_NOT_FOUND, without a message, if the store lacks one of the facts. */
trivet_status reasoner_prove(reasoner *r, const quad *facts, size_t count, derivation_list *out,
                             trivet_error *err);
/* The same for the premises of up to `most` contradictions, which then follow. */
trivet_status reasoner_prove_contradictions(reasoner *r, size_t most, derivation_list *out,
                                            trivet_error *err);

#endif
