/* What rules add to a one-triple update. Two copies of the race's store, of which one has rules,
 * get the same updates in turn. Each triple is inserted and later deleted, so the stores end as
 * they began. usage: reasoning_cost STORE STORE_WITH_RULES */
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/watch.h"

enum { UPDATES = 500, PEOPLE = 10000 };

static trivet_error err;

static void
check(trivet_status status)
{
    if (status != TRIVET_OK) {
        fprintf(stderr, "reasoning_cost: %s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

static void
ignore_note(void *context, const trivet_error *note)
{
    (void)context, (void)note;
}

static double
time_update(trivet_store *db, const char *text)
{
    trivet_statement *statement;
    double start = clock_seconds();
    check(trivet_prepare(text, strlen(text),
                         &(trivet_prepare_options){.expect = TRIVET_EXPECT_UPDATE}, &statement,
                         &err));
    check(trivet_update_with(db, statement, NULL, ignore_note, NULL, NULL, &err));
    trivet_statement_free(statement);
    return clock_seconds() - start;
}

/* The subject and the object are each a kind of node, which gets a random number. */
typedef struct {
    const char *name, *subject, *predicate, *object;
} triple_kind;

static void
compare(trivet_store *dbs[2], const char *operation, triple_kind kind)
{
    double sums[2] = {0};
    for (unsigned i = 0; i < UPDATES; i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "BASE <http://example.org/> %s DATA { <%s/%u> <ns#%s> <%s/%u> }", operation,
                 kind.subject, (unsigned)(hash_word(1, i) % PEOPLE), kind.predicate, kind.object,
                 (unsigned)(hash_word(2, i) % 1000));
        for (size_t store = 0; store < 2; store++)
            sums[store] += time_update(dbs[store], text) * 1e6 / UPDATES;
    }
    printf("%-7s %-38s %6.0f /%6.0f = %4.2f\n", operation, kind.name, sums[1], sums[0],
           sums[1] / sums[0]);
}

int
main(int argc, char **argv)
{
    static const triple_kind kinds[] = {
        {"a property that no rule is about", "person", "admires", "person"},
        {"a link whose conclusions are known", "person", "knows", "person"},
        {"a new post's author", "draft", "author", "person"},
        {"a new person's department", "recruit", "worksFor", "department"},
    };
    if (argc != 3) {
        fprintf(stderr, "usage: reasoning_cost STORE STORE_WITH_RULES\n");
        return 2;
    }
    trivet_store *dbs[2];
    for (int i = 0; i < 2; i++)
        check(trivet_store_open(argv[i + 1], &(trivet_store_options){.access = TRIVET_READ_WRITE},
                                &dbs[i], &err));
    printf("Mean of %d, in us: with rules / without\n", UPDATES);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        compare(dbs, "INSERT", kinds[i]);
        compare(dbs, "DELETE", kinds[i]);
    }
    trivet_store_close(dbs[0]);
    trivet_store_close(dbs[1]);
    return 0;
}
