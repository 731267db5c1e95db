/* Each allocation of a job fails in turn: it alone, and it with all that follow. The job must then
 * give its right answer, or say that memory ran out and change nothing. Leaks are for ASan. */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <zstd.h>

#include "api/private.h"
#include "loaders/load.h"
#include "tests/faults/faulty_disk.h"
#include "tests/faults/requests.h"
#include "tests/faults/trials.h"

enum { THINGS = 24, QUICK_TRIALS = 2, QUICK_WRITING_TRIALS = 6, LONG_SAMPLE = 1000 };

typedef struct job job;

struct job {
    trivet_status (*run)(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err);
    const char *text;
    trivet_run_options options;
    trivet_format format;
    trivet_input input;
    bool writes;
    bool repeats_itself; /* Many times over, so that even the long run takes a sample. */
};

static struct {
    atomic_size_t count;
    size_t first_to_fail;
    bool for_good;
} allocations;

static struct {
    const char *path, *copy;
    buffer file;
    uint64_t seed;
    size_t trials;
} rig;

static bool
allocation_fails(void)
{
    size_t number = allocations.count++;
    return allocations.for_good ? number >= allocations.first_to_fail
                                : number == allocations.first_to_fail;
}

static int
set_up(void **state)
{
    if (test_folder_make(state) != 0)
        return -1;
    rig.path = test_path(state, "store.db");
    rig.copy = test_path(state, "copy.db");
    buffer things = {0};
    trivet_store *db;
    trial_put_things(&things, 0, THINGS);
    MUST(trivet_store_open(rig.path, &(trivet_store_options){.access = TRIVET_CREATE}, &db, &err));
    MUST(trial_load(db, buffer_span(&things), NULL, &err));
    trivet_store_close(db);
    buffer_free(&things);
    rig.file = read_whole_file(rig.path);
    return 0;
}

static int
tear_down(void **state)
{
    print_message("%zu trials\n", rig.trials);
    buffer_free(&rig.file);
    return test_folder_remove(state);
}

/* With cold caches, so that filling them fails too. */
static trivet_store *
open_afresh(bool restore)
{
    trivet_store *db;
    if (restore)
        write_whole_file(rig.path, buffer_span(&rig.file));
    MUST(trivet_store_open(rig.path, &(trivet_store_options){.access = TRIVET_READ_WRITE}, &db,
                           &err));
    return db;
}

static trivet_status
run_failing(const job *j, trivet_store *db, size_t first_to_fail, uint64_t *answer,
            trivet_error *err)
{
    allocations.count = *answer = 0;
    allocations.first_to_fail = first_to_fail;
    *err = (trivet_error){0};
    memory_set_failure_hook(allocation_fails);
    trivet_status status = j->run(j, db, answer, err);
    memory_set_failure_hook(NULL);
    return status == TRIVET_OK && j->writes ? digest_checked_store(db, answer, err) : status;
}

/* Returns what went wrong, or NULL. */
static const char *
try_once(const job *j, trivet_store *db, size_t n, uint64_t before, uint64_t wanted)
{
    static trivet_error err;
    uint64_t answer;
    trivet_status status = run_failing(j, db, n, &answer, &err);
    if (status == TRIVET_OK)
        return answer == wanted ? NULL : "a wrong answer";
    if (status != TRIVET_NO_MEMORY || err.status != status || !strstr(err.message, "memory"))
        return err.message;
    if (j->writes && (digest_store(db, &answer, &err) != TRIVET_OK || answer != before))
        return "a failed write changed the store";
    if (run_failing(j, db, SIZE_MAX, &answer, &err) != TRIVET_OK || answer != wanted)
        return "the next attempt went wrong";
    return NULL;
}

static bool
is_due(const job *j, size_t trials)
{
    if (j->repeats_itself && trials_are_exhaustive())
        return trial_is_sampled(&rig.seed, LONG_SAMPLE, trials);
    return trial_is_due(&rig.seed, j->writes ? QUICK_WRITING_TRIALS : QUICK_TRIALS, trials);
}

static void
fail_each_allocation(job j)
{
    uint64_t before, wanted;
    trivet_store *db = open_afresh(true);
    MUST(digest_store(db, &before, &err));
    trivet_store_close(db);
    db = open_afresh(false);
    MUST(run_failing(&j, db, SIZE_MAX, &wanted, &err));
    trivet_store_close(db);
    size_t total = allocations.count;
    for (size_t i = 0; i < 2 * total; i++) {
        if (!is_due(&j, 2 * total))
            continue;
        allocations.for_good = i >= total;
        size_t failing = allocations.for_good ? i - total : i;
        db = open_afresh(j.writes);
        const char *complaint = try_once(&j, db, failing, before, wanted);
        trivet_store_close(db);
        if (complaint)
            fail_msg("%s\nmode %d, join %d, format %d, allocation %zu%s: %s", j.text,
                     j.options.mode, j.options.join, j.format, failing,
                     allocations.for_good ? " and on" : "", complaint);
        rig.trials++;
    }
}

static trivet_status
run_query(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    return digest_query(db, j->text, &j->options, j->format, answer, err);
}

static void
queries_in_each_mode_and_join_method(void **state)
{
    (void)state;
    for (const char *const *text = joining_queries; *text; text++) {
        for (trivet_mode mode = TRIVET_MODE_AUTO; mode <= TRIVET_MODE_NATIVE; mode++)
            fail_each_allocation((job){run_query, *text, .options.mode = mode});
        for (trivet_join join = TRIVET_JOIN_NESTED_LOOP; join <= TRIVET_JOIN_HASH; join++)
            fail_each_allocation((job){run_query, *text, .options.join = join});
    }
}

static void
modifiers_functions_and_forms(void **state)
{
    (void)state;
    for (const char *const *text = gathering_queries; *text; text++)
        fail_each_allocation((job){run_query, *text, .options.union_default_graph = true});
    for (const char *const *text = other_queries; *text; text++)
        fail_each_allocation((job){run_query, *text, .options.profile = true});
}

static trivet_status
digest_batch(term_reader *reader, const batch *rows, size_t width, uint64_t *answer,
             trivet_error *err)
{
    for (size_t row = 0; row < rows->count; row++) {
        uint64_t hash = 1;
        for (size_t column = 0; column < width; column++) {
            term t;
            TRY(term_reader_read(reader, &rows->columns[column][row], 1, &t, err));
            if (t.kind == TRIVET_IRI || t.kind == TRIVET_LITERAL)
                hash = hash_bytes(t.text.data, t.text.size, hash + column);
        }
        *answer += hash;
    }
    return TRIVET_OK;
}

static trivet_status
digest_solutions(const request *r, const eval_settings *settings, uint64_t *answer,
                 trivet_error *err)
{
    term_reader *reader;
    solutions *s = NULL;
    const batch *rows;
    TRY(term_reader_open(settings->terms, &reader, err));
    trivet_status status = solutions_open(r, r->query.pattern, r->query.columns, settings, &s, err);
    while (status == TRIVET_OK && (status = solutions_next(s, &rows, err)) == TRIVET_OK)
        status = digest_batch(reader, rows, r->query.columns.count, answer, err);
    solutions_close(s);
    term_reader_close(reader);
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

/* Below trivet.h, where a little data can be made to use threads and to spill. */
static trivet_status
run_under_strain(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    trivet_statement *statement;
    request_run r;
    TRY(trial_prepare(j->text, &statement, err));
    trivet_status status = request_run_start(&r, db, statement, &j->options, err);
    r.settings.always_parallel = true;
    r.settings.batch_size = 16;
    r.settings.spill_bytes = 256;
    if (status == TRIVET_OK)
        status = txn_begin_read(db->store, &r.settings.txn, err);
    if (status == TRIVET_OK)
        status = query_terms_open(r.settings.txn, &r.budget, &r.settings.terms, err);
    if (status == TRIVET_OK)
        status = digest_solutions(statement->shared->request, &r.settings, answer, err);
    query_terms_close(r.settings.terms);
    txn_free(r.settings.txn);
    request_run_free(&r);
    trivet_statement_free(statement);
    assert_int_equal(r.budget.used, 0);
    return status;
}

static void
queries_on_threads_that_spill(void **state)
{
    (void)state;
    for (const char *const *text = joining_queries; *text; text++)
        fail_each_allocation(
            (job){run_under_strain, *text, .options = {.join = TRIVET_JOIN_HASH, .threads = 2}});
    for (const char *const *text = gathering_queries; *text; text++)
        fail_each_allocation((job){run_under_strain, *text, .options.threads = 2});
}

static trivet_status
run_dump(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    trivet_result *result;
    bool has_graphs = j->format == TRIVET_FORMAT_NQUADS || j->format == TRIVET_FORMAT_TRIG;
    TRY(trivet_dump(db, has_graphs ? TRIVET_DUMP_ALL : TRIVET_DUMP_DEFAULT, NULL, NULL, &result,
                    err));
    return digest_result(result, j->format, answer, err);
}

static void
every_writer(void **state)
{
    (void)state;
    for (trivet_format format = TRIVET_FORMAT_TABLE; format <= TRIVET_FORMAT_RDFXML; format++)
        fail_each_allocation((job){format < TRIVET_FORMAT_NTRIPLES ? run_query : run_dump,
                                   "SELECT * { :n0 ?p ?o }", .format = format});
    /* The store has triple terms, which JSON-LD cannot hold. */
    fail_each_allocation((job){run_query,
                               "CONSTRUCT { :n0 ?p ?o, (1) } { :n0 ?p ?o FILTER(!isTRIPLE(?o)) }",
                               .format = TRIVET_FORMAT_JSONLD});
}

static trivet_status
digest_string(const char *text, uint64_t *answer, trivet_error *err)
{
    if (!text)
        return out_of_memory(NULL, err);
    digest_text(span_of(text), answer);
    return TRIVET_OK;
}

static trivet_status
explain_and_step(trivet_result *result, uint64_t *answer, trivet_error *err)
{
    TRY(digest_string(trivet_result_plan(result, TRIVET_FORMAT_TABLE), answer, err));
    TRY(digest_string(trivet_result_plan(result, TRIVET_FORMAT_JSON), answer, err));
    const trivet_term *row;
    trivet_status status;
    while ((status = trivet_result_step(result, &row, err)) == TRIVET_OK)
        digest_text(row[0].text, answer);
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

static trivet_status
run_prepared(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    trivet_statement *statement;
    trivet_result *result = NULL;
    TRY(trivet_prepare(j->text, strlen(j->text), &(trivet_prepare_options){.prefixes_from = db},
                       &statement, err));
    trivet_status status = digest_string(trivet_statement_algebra(statement), answer, err);
    if (status == TRIVET_OK)
        status = trivet_statement_bind_text(statement, "a", ":n3", db, err);
    if (status == TRIVET_OK)
        status = trivet_query(db, statement, &j->options, &result, err);
    if (status == TRIVET_OK)
        status = explain_and_step(result, answer, err);
    trivet_result_close(result);
    trivet_statement_free(statement);
    return status;
}

/* A strategy that runs out of memory is a line of the report, so only agreement is required. */
static trivet_status
run_comparison(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    trivet_statement *statement;
    trivet_comparison *comparison;
    TRY(trial_prepare(j->text, &statement, err));
    trivet_status status = trivet_compare(db, statement, NULL, &comparison, err);
    trivet_statement_free(statement);
    TRY(status);
    *answer = trivet_comparison_agrees(comparison);
    if (!trivet_comparison_report(comparison, &(trivet_write_options){.format = j->format}))
        status = out_of_memory(NULL, err);
    trivet_comparison_free(comparison);
    return status;
}

static trivet_status
run_diagnosis(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    trivet_statement *statement;
    trivet_diagnosis *diagnosis;
    TRY(trial_prepare(j->text, &statement, err));
    trivet_status status = trivet_why_empty(db, statement, NULL, &diagnosis, err);
    trivet_statement_free(statement);
    TRY(status);
    *answer = trivet_diagnosis_correction(diagnosis).size;
    if (!trivet_diagnosis_report(diagnosis, NULL))
        status = out_of_memory(NULL, err);
    trivet_diagnosis_free(diagnosis);
    return status;
}

static void
diagnosing(void **state)
{
    (void)state;
    fail_each_allocation((job){run_diagnosis,
                               "ASK { :n1 :nxt/:name ?n FILTER(CONTAINS(?a, 'n')) ?a :next ?b }",
                               .repeats_itself = true});
}

static void
binding_explaining_and_comparing(void **state)
{
    (void)state;
    static const char *const graphs[] = {"http://e/g0"};
    fail_each_allocation((job){run_prepared, "SELECT ?b { ?a :next+ ?b FILTER(?b != :n9) }",
                               .options = {TRIVET_MODE_RELATIONAL, .default_graphs = {graphs, 1}}});
    fail_each_allocation((job){run_comparison, "SELECT * { :n1 :knows/:name ?n } ORDER BY ?n",
                               .format = TRIVET_FORMAT_JSON, .repeats_itself = true});
}

static trivet_status
run_update(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    (void)answer;
    return trial_update(db, j->text, &j->options, err);
}

static void
updates(void **state)
{
    (void)state;
    for (const char *const *text = update_requests; *text; text++)
        fail_each_allocation((job){run_update, *text, .writes = true});
}

/* Only the digest of a proof shows the conclusions, so the store is left as it was. */
static trivet_status
run_reasoning(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    trivet_run_options options = {0};
    trivet_proof *proof = NULL;
    TRY(trivet_txn_begin(db, NULL, &options.txn, err));
    trivet_status status = trivet_store_set_rules(db, &(trivet_rule_source){"r", span_of(j->text)},
                                                  1, 0, &options, err);
    if (status == TRIVET_OK)
        status = trial_update(db, "DELETE DATA { :n5 :next :n6 } ; INSERT DATA { :n9 :next :n8 }",
                              &options, err);
    if (status == TRIVET_OK)
        status = trivet_contradictions(db, 1, &options, &proof, NULL, err);
    if (status == TRIVET_OK)
        status = digest_string(trivet_proof_report(proof, NULL), answer, err);
    trivet_proof_free(proof);
    trivet_txn_free(options.txn);
    return status;
}

static void
reasoning(void **state)
{
    (void)state;
    fail_each_allocation((job){
        run_reasoning,
        "PREFIX : <http://e/> CONSTRUCT { ?x :after ?y } { ?y :next|:none ?x } "
        "CONSTRUCT { ?x :after ?z } { ?x :after ?y . ?y :after ?z } "
        "CONSTRUCT { ?x :first ?n } { ?x :name ?m BIND(UCASE(?m) AS ?n) MINUS { ?x :after [] } } "
        "ASK { :n6 :first ?n . :n8 :after :n8 }",
        .repeats_itself = true});
}

/* The arrays are built, overtaken by a commit, and caught up. */
static trivet_status
run_natively_across_a_commit(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    TRY(trial_update(db, "DELETE DATA { :n5 :next :far }", NULL, err));
    TRY(run_query(j, db, answer, err));
    TRY(trial_update(db, "INSERT DATA { :n5 :next :far }", NULL, err));
    return run_query(j, db, answer, err);
}

static void
arrays_follow_commits(void **state)
{
    (void)state;
    fail_each_allocation((job){run_natively_across_a_commit, "SELECT * { :n1 :next+ ?b }",
                               .options.mode = TRIVET_MODE_NATIVE});
}

static trivet_status
run_load(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    (void)answer;
    return trivet_load(db, &j->input, 1, &(trivet_load_options){.threads = 1}, NULL, err);
}

static trivet_status
run_spilling_load(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    (void)answer;
    trivet_load_options options = {0};
    load_sizes sizes = load_sizes_for(&options);
    sizes.threads = 2;
    sizes.run_bytes = 64 << 10;
    sizes.spool_bytes = 0;
    sizes.block_size = 4 << 10;
    sizes.reader.read_size = 4 << 10;
    sizes.small_document = 0;
    trivet_txn *t;
    TRY(trivet_txn_begin(db, NULL, &t, err));
    trivet_status status =
        load_with_sizes(t->txn, &j->input, 1, &options, &sizes, NULL, NULL, NULL, err);
    if (status == TRIVET_OK)
        status = trivet_txn_commit(t, err);
    trivet_txn_free(t);
    return status;
}

static void
fail_loading(const char *name, span data)
{
    fail_each_allocation(
        (job){run_load, name, .input = {name, .data = data, .base = "http://e/"}, .writes = true});
}

static void
loads(void **state)
{
    (void)state;
    fail_loading("a.nt", SPAN("<urn:a> <urn:b> \"\\u00e9\"@fr .\n_:x <urn:b> \"1\"^^<urn:t> .\n"));
    fail_loading("a.nq", SPAN("<urn:a> <urn:b> _:x <urn:g> .\n_:x <urn:b> \"c\" _:x .\n"));
    fail_loading("a.ttl", SPAN("@base <x/> . @prefix p: <../> . p:a p:b (1 [ <c> '''\\n''' ]) ."));
    fail_loading(
        "a.jsonld",
        SPAN("{\"@context\": {\"@vocab\": \"urn:\", \"u\": \"urn:u#\", \"T\": {\"@context\": "
             "{\"j\": "
             "{\"@type\": \"@json\"}}}}, \"@id\": \"a\", \"@type\": \"T\", \"j\": {\"a\": 1.5}, "
             "\"u:p\": [\"\\n\", 1.5, {\"@list\": [{\"@id\": \"_:b\"}]}]}"));
    fail_loading(
        "a.rdf",
        SPAN("<!DOCTYPE r:RDF [<!ENTITY e 'urn:'>]><r:RDF xmlns='urn:' xmlns:u='urn:' "
             "xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xml:lang='de'>"
             "<A r:about='&e;a' u:b='c'><d r:parseType='Literal'><e u:f='g'>h</e></d>"
             "<i r:parseType='Collection'><B r:ID='j'/><C r:nodeID='k'/></i></A></r:RDF>"));
    buffer things = {0};
    char packed[4096];
    trial_put_things(&things, THINGS / 2, THINGS);
    size_t size = ZSTD_compress(packed, sizeof packed, things.data, things.size, 1);
    assert_false(ZSTD_isError(size));
    fail_loading("a.trig.zst", (span){packed, size});
    trial_put_things(&things, 100, 200);
    fail_each_allocation((job){run_spilling_load, "spilling",
                               .input = {"a.trig", .data = buffer_span(&things)}, .writes = true});
    buffer_free(&things);
}

/* Adds enough strings for a segment, and puts some of them out of use. */
static trivet_status
search_new_index(trivet_store *db, trivet_txn *t, uint64_t *answer, trivet_error *err)
{
    static const char *const updates[] = {
        "INSERT { ?a :text ?t } WHERE { ?a :name ?n ; :id ?i . ?b :id ?j FILTER(?i < 9 && ?j < 9) "
        "BIND(STRLANG(CONCAT(?n, ' élèves 東京 w', STR(?j)), 'fr') AS ?t) }",
        "DELETE WHERE { :n1 :text ?t }"};
    static const char *const queries[] = {
        "SELECT * { (?a ?n ?t ?g ?p ?at) <http://jena.apache.org/text#query> "
        "('\"élève 東京\" w* thnig~ -w3' 3 'lang:fr' 'highlight:') }",
        "SELECT * { ?a :text ?t . ?t bif:contains 'w2' OPTION (score ?n) "
        "FILTER(CONTAINS(?t, ' élè') && bif:contains(?t, 'thing')) }"};
    trivet_run_options options = {.txn = t};
    for (size_t i = 0; i < COUNT_OF(updates); i++)
        TRY(trial_update(db, updates[i], &options, err));
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        TRY(digest_query(db, queries[i], &options, TRIVET_FORMAT_TSV, answer, err));
    return TRIVET_OK;
}

/* The transaction is rolled back, so that every attempt starts from the same data. */
static trivet_status
run_text_search(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    (void)j;
    trivet_txn *t;
    TRY(trivet_store_drop_index(db, "text", NULL, err));
    TRY(trivet_store_create_index(db, "text", NULL, err));
    TRY(trivet_txn_begin(db, NULL, &t, err));
    trivet_status status = search_new_index(db, t, answer, err);
    trivet_txn_free(t);
    return status;
}

static void
searching_text(void **state)
{
    (void)state;
    fail_each_allocation((job){run_text_search, .text = "text search"});
}

static trivet_status
run_opening(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    trivet_store_stats stats = {0};
    remove_store(rig.copy);
    TRY(trivet_store_open(j->input.path, &(trivet_store_options){.access = TRIVET_CREATE}, &db,
                          err));
    trivet_status status = trivet_store_get_stats(db, &stats, err);
    trivet_store_close(db);
    *answer = stats.terms;
    return status;
}

static trivet_status
run_maintenance(const job *j, trivet_store *db, uint64_t *answer, trivet_error *err)
{
    (void)j, (void)answer;
    remove_store(rig.copy);
    TRY(trivet_store_check(db, NULL, err));
    TRY(trivet_store_backup(db, rig.copy, NULL, err));
    return trivet_store_compact(db, NULL, err);
}

static void
opening_and_maintenance(void **state)
{
    (void)state;
    fail_each_allocation((job){run_opening, "opening", .input.path = rig.path});
    fail_each_allocation((job){run_opening, "creating", .input.path = rig.copy});
    fail_each_allocation((job){run_opening, "a temporary store", .input.path = NULL});
    fail_each_allocation((job){run_maintenance, "maintenance", .writes = true});
}

/* An endpoint on loopback, whose answer goes by the path alone. */
static enum MHD_Result
answer_remotely(void *context, struct MHD_Connection *connection, const char *url,
                const char *method, const char *version, const char *upload, size_t *upload_size,
                void **begun)
{
    (void)context, (void)method, (void)version, (void)upload;
    static const char *const replies[][3] = {
        {"/json", "application/sparql-results+json",
         "{\"head\":{\"vars\":[\"a\",\"x\"]},\"results\":{\"bindings\":[{\"a\":{\"type\":\"uri\","
         "\"value\":\"http://e/n1\"},\"x\":{\"type\":\"bnode\",\"value\":\"b\"}}]}}"},
        {"/xml", "application/sparql-results+xml",
         "<sparql xmlns='http://www.w3.org/2005/sparql-results#'><head><variable name='x'/></head>"
         "<results><result><binding name='x'><literal xml:lang='en'>far</literal></binding>"
         "</result></results></sparql>"},
        {"/data", "text/turtle", "<urn:a> <urn:b> 'far' ."},
    };
    if (!*begun || *upload_size) {
        *begun = connection;
        *upload_size = 0;
        return MHD_YES;
    }
    size_t i = 0;
    while (i + 1 < COUNT_OF(replies) && strcmp(url, replies[i][0]) != 0)
        i++;
    struct MHD_Response *response = MHD_create_response_from_buffer(
        strlen(replies[i][2]), (void *)replies[i][2], MHD_RESPMEM_PERSISTENT);
    MHD_add_response_header(response, "Content-Type", replies[i][1]);
    enum MHD_Result queued = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return queued;
}

static void
services_and_downloads(void **state)
{
    (void)state;
    struct sockaddr_in loopback = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct MHD_Daemon *endpoint =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer_remotely, NULL,
                         MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_END);
    assert_non_null(endpoint);
    setenv("no_proxy", "*", true);
    char root[64], text[256];
    snprintf(root, sizeof root, "http://127.0.0.1:%u/",
             MHD_get_daemon_info(endpoint, MHD_DAEMON_INFO_BIND_PORT)->port);
    trivet_run_options options = {.allowed_remotes = {(const char *[]){root}, 1}};
    static const char *const requests[] = {
        "SELECT * { SERVICE <json> { ?a :b ?x } SERVICE SILENT <xml> { ?y :b ?z } }",
        "LOAD <data> INTO GRAPH :far ; LOAD SILENT <data>"};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        snprintf(text, sizeof text, "BASE <%s> %s", root, requests[i]);
        fail_each_allocation((job){i ? run_update : run_query, text, options, .writes = i});
    }
    MHD_stop_daemon(endpoint);
}

int
main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searching_text),
        cmocka_unit_test(opening_and_maintenance),
        cmocka_unit_test(loads),
        cmocka_unit_test(updates),
        cmocka_unit_test(every_writer),
        cmocka_unit_test(modifiers_functions_and_forms),
        cmocka_unit_test(binding_explaining_and_comparing),
        cmocka_unit_test(diagnosing),
        cmocka_unit_test(reasoning),
        cmocka_unit_test(arrays_follow_commits),
        cmocka_unit_test(services_and_downloads),
        cmocka_unit_test(queries_on_threads_that_spill),
        cmocka_unit_test(queries_in_each_mode_and_join_method),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    faulty_disk_install(); /* Only to spare the syncs. */
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
