/* Lets tests/bucket/test_suites.py move other tests' stores into a bucket. */
#ifndef TESTS_SUPPORT_BUCKET_LOCATION_H
#define TESTS_SUPPORT_BUCKET_LOCATION_H

/* A new place under $TRIVET_TEST_BUCKET, which lasts until the next call; NULL if that is unset. */
const char *test_bucket_location(void);

#endif
