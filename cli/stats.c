#include "cli/stats.h"

#include "base/json.h"
#include "cli/query.h"
#include "cli/schema.h"
#include "cli/source.h"
#include "cli/terminal.h"

typedef struct {
    const char *name, *title, *query;
} section;

static const section graphs = {"graphs", "Largest named graphs",
                               "SELECT ?graph (COUNT(*) AS ?triples) { GRAPH ?graph { ?s ?p ?o } } "
                               "GROUP BY ?graph ORDER BY DESC(?triples) ?graph"};
static const section classes = {"classes", "Commonest classes",
                                "SELECT ?class (COUNT(*) AS ?instances) { ?s a ?class } "
                                "GROUP BY ?class ORDER BY DESC(?instances) ?class"};
static const section properties = {"properties", "Commonest properties",
                                   "SELECT ?property (COUNT(*) AS ?triples) { ?s ?property ?o } "
                                   "GROUP BY ?property ORDER BY DESC(?triples) ?property"};

static trivet_status
print_section(trivet_store *store, const section *s, unsigned limit, trivet_format format,
              trivet_run_options running, trivet_error *err)
{
    char text[256];
    int size = limit ? snprintf(text, sizeof text, "%s LIMIT %u", s->query, limit)
                     : snprintf(text, sizeof text, "%s", s->query);
    trivet_statement *statement;
    TRY(trivet_prepare(text, (size_t)size, NULL, &statement, err));
    if (format == TRIVET_FORMAT_TABLE)
        printf("\n%s\n\n", s->title);
    trivet_status status =
        query_and_print(store, statement, running, SHOW_RESULT, format, NULL, err);
    trivet_statement_free(statement);
    return status;
}

/* Prints the JSON that has been written so far, and empties its buffer. */
static trivet_status
flush_json(json_output *j, trivet_error *err)
{
    trivet_status status = buffer_status(j->out, err);
    if (status == TRIVET_OK)
        status = output_write(buffer_span(j->out), err);
    buffer_free(j->out);
    return status;
}

static void
put_index(void *j, const char *name)
{
    json_put_text(j, NULL, span_of(name));
}

static trivet_status
print_as_json(trivet_store *store, const trivet_store_stats *s, uint64_t inferred, unsigned limit,
              trivet_run_options running, trivet_error *err)
{
    static const section *const sections[] = {&graphs, &classes, &properties};
    buffer text = {0};
    json_output j = {.out = &text};
    json_begin_object(&j, NULL);
    json_put_count(&j, "default_triples", s->default_triples);
    json_put_count(&j, "named_quads", s->named_quads);
    json_put_count(&j, "named_graphs", s->named_graphs);
    json_put_count(&j, "inferred", inferred);
    json_put_count(&j, "predicates", s->predicates);
    json_put_count(&j, "terms", s->terms);
    json_put_count(&j, "bytes", s->file_bytes + s->wal_bytes);
    json_begin_array(&j, "indexes");
    trivet_status status = trivet_store_each_index(store, put_index, &j, err);
    json_end_array(&j);
    if (status != TRIVET_OK) {
        buffer_free(&text);
        return status;
    }
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        /* The member's value is the query's result, which goes straight to the output. */
        json_put_encoded(&j, sections[i]->name, SPAN(""));
        TRY(flush_json(&j, err));
        TRY(print_section(store, sections[i], limit, TRIVET_FORMAT_JSON, running, err));
    }
    json_end_object(&j);
    buffer_put(&text, '\n');
    return flush_json(&j, err);
}

static void
print_size(const trivet_store_stats *s)
{
    uint64_t quads = s->default_triples + s->named_quads, bytes = s->file_bytes + s->wal_bytes;
    printf("Triples       %s", spell_count(quads).text);
    if (s->named_quads)
        printf(" (%s in the default graph)", spell_count(s->default_triples).text);
    printf("\nNamed graphs  %s\n", spell_count(s->named_graphs).text);
    printf("Properties    %s\n", spell_count(s->predicates).text);
    printf("Terms         %s\n", spell_count(s->terms).text);
    if (bytes && quads)
        printf("On disk       %s (%.1f bytes a triple)\n", spell_bytes(bytes).text,
               (double)bytes / (double)quads);
}

static void
print_index(void *context, const char *name)
{
    (void)context;
    printf("Index         %s\n", name);
}

trivet_status
print_overview(trivet_store *store, unsigned limit, bool json, trivet_interrupt *interrupt,
               trivet_error *err)
{
    trivet_store_stats stats;
    trivet_reasoning_stats reasoning;
    TRY(trivet_store_get_stats(store, &stats, err));
    TRY(trivet_store_get_reasoning(store, &reasoning, err));
    trivet_run_options running = {.union_default_graph = stats.named_quads, .interrupt = interrupt};
    if (json)
        return print_as_json(store, &stats, reasoning.conclusions, limit, running, err);
    print_size(&stats);
    TRY(trivet_store_each_index(store, print_index, NULL, err));
    if (reasoning.rules)
        printf("Inferred      %s\n", spell_count(reasoning.conclusions).text);
    if (stats.named_quads)
        TRY(print_section(store, &graphs, limit, TRIVET_FORMAT_TABLE, running, err));
    if (stats.predicates) {
        TRY(print_section(store, &classes, limit, TRIVET_FORMAT_TABLE, running, err));
        TRY(print_section(store, &properties, limit, TRIVET_FORMAT_TABLE, running, err));
    }
    return TRIVET_OK;
}

static int
run_stats(int argc, char **argv)
{
    trivet_format format = TRIVET_FORMAT_TABLE;
    unsigned limit = OVERVIEW_ROWS;
    bool schema = false;
    const char *base = NULL;
    trivet_store_options opening = {0};
    trivet_run_options running = {0};
    const option options[] = {
        option_number("limit", &limit, "list this many of each (default: 20; 0: all)"),
        option_flag("schema", &schema, "show the properties of each class, and where they lead"),
        option_list("graph", "IRI", &running.default_graphs,
                    "the schema of this named graph; may be repeated"),
        option_choice("format", "NAME", &format, format_names, "how to write it"),
        option_text("base", "IRI", &base, "where the schema's VoID will be published"),
        option_memory(&opening.memory),
        {0},
    };
    const char *path = command_parse(&stats_command, argc, argv, options).items[0];
    bool json = format == TRIVET_FORMAT_JSON;
    if (!schema &&
        (base || running.default_graphs.count || (format > TRIVET_FORMAT_TABLE && !json)))
        command_misused(&stats_command,
                        "--graph, --base and formats other than table and json need --schema");

    trivet_store *store;
    trivet_error err;
    trivet_status status = open_source(path, NULL, opening, &store, NULL, &err);
    running.interrupt = interrupt_on_signals();
    if (status == TRIVET_OK)
        status = schema ? print_schema(store, format, base, running, &err)
                        : print_overview(store, limit, json, running.interrupt, &err);
    trivet_store_close(store);
    return exit_status(status, &err);
}

const command stats_command = {
    .name = "stats",
    .operands = "SOURCE",
    .least = 1,
    .most = 1,
    .summary = "show size, graphs, classes and properties",
    .details = "SOURCE is a store, or an RDF file. Classes and properties are counted over all\n"
               "graphs together. In a format of RDF, the schema is written as VoID.",
    .example = "trivet stats books.db\n"
               "trivet stats books.db --schema --format turtle > void.ttl",
    .run = run_stats,
};
