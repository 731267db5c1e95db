/* Runs each folder beside this file as a test, under every mode and join method. A folder holds:
 *
 *   data.*               RDF to load, in any number of files
 *   update.ru            an update to run first (optional)
 *   query.rq             the query
 *   expected.*           its answer, term for term: .srj, .srx or .tsv, or RDF for a graph
 *   union-default-graph  an empty file that turns that option on (optional)
 *
 * An argument picks the cases whose names match it as a pattern with * and ?. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "tests/support/strategies.h"

#define BASE_IRI "http://example.org/"

typedef struct {
    const char *folder;
    arena arena;
    trivet_store *store;
} test_case;

/* The path of the index-th file that matches, or NULL. */
static const char *
find_file(test_case *c, const char *name, size_t index)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s%s", c->folder, name);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    span path = {0};
    if (index < found.gl_pathc)
        path = arena_span(&c->arena, span_of(found.gl_pathv[index]));
    globfree(&found);
    return path.data;
}

static trivet_status
prepare_store(test_case *c, trivet_error *err)
{
    TRY(trivet_store_open(NULL, NULL, &c->store, err));
    const char *path;
    for (size_t i = 0; (path = find_file(c, "data.*", i)); i++)
        TRY(trivet_load(c->store, &(trivet_input){.path = path}, 1, NULL, NULL, err));
    if (!(path = find_file(c, "update.ru", 0)))
        return TRIVET_OK;
    span update;
    TRY(grid_read_file(&c->arena, path, &update, err));
    return run_update_text(c->store, update, BASE_IRI, err);
}

static trivet_status
check_case(test_case *c, trivet_error *err)
{
    const char *query = find_file(c, "query.rq", 0), *expected = find_file(c, "expected.*", 0);
    if (!query || !expected)
        return error_set(err, TRIVET_NOT_FOUND, "a case needs query.rq and expected.*");
    TRY(prepare_store(c, err));
    grid wanted = {.arena = &c->arena};
    query_check check = {.base = BASE_IRI, .wanted = &wanted};
    check.options.union_default_graph = find_file(c, "union-default-graph", 0);
    check.format = grid_results_format(expected);
    if (check.format == TRIVET_FORMAT_AUTO) {
        check.format = TRIVET_FORMAT_TURTLE;
        TRY(grid_from_rdf(&wanted, &(trivet_input){.path = expected}, err));
    } else {
        span text;
        TRY(grid_read_file(&c->arena, expected, &text, err));
        TRY(grid_from_results(&wanted, text, check.format, err));
    }
    TRY(grid_read_file(&c->arena, query, &check.text, err));
    return check_every_strategy(c->store, check, err);
}

static void
test_folder(void **state)
{
    test_case c = {.folder = *state};
    trivet_error err;
    trivet_status status = check_case(&c, &err);
    trivet_store_close(c.store);
    arena_free(&c.arena);
    if (status != TRIVET_OK)
        fail_msg("%s", err.message);
}

int
main(int argc, char **argv)
{
    const char *source = getenv("TRIVET_SOURCE");
    char pattern[PATH_MAX];
    int stem = snprintf(pattern, sizeof pattern, "%s/tests/cases/", source ? source : ".");
    snprintf(pattern + stem, sizeof pattern - stem, "%s/", argc > 1 ? argv[1] : "*");
    glob_t folders;
    if (glob(pattern, 0, NULL, &folders) != 0) {
        fprintf(stderr, "no cases in %s\n", pattern);
        return 1;
    }
    struct CMUnitTest tests[folders.gl_pathc];
    for (size_t i = 0; i < folders.gl_pathc; i++)
        tests[i] = (struct CMUnitTest){.name = folders.gl_pathv[i] + stem,
                                       .test_func = test_folder,
                                       .initial_state = folders.gl_pathv[i]};
    int failed = _cmocka_run_group_tests("cases", tests, folders.gl_pathc, NULL, NULL);
    globfree(&folders);
    return failed != 0;
}
