/* trivet dump: writes a store, or one graph, as RDF. */
#include "cli/result_output.h"
#include "cli/source.h"
#include "cli/terminal.h"

static int
run_dump(int argc, char **argv)
{
    trivet_format format = TRIVET_FORMAT_AUTO;
    const char *graph = NULL, *base = NULL;
    bool default_graph = false, canonical = false, stream = false, inferred = false;
    enum { HASH_NOT_GIVEN, HASH_SHA256, HASH_SHA384 } hash = HASH_NOT_GIVEN;
    static const char *const hash_names[] = {"", "sha256", "sha384", NULL};
    trivet_store_options opening = {0};
    trivet_run_options running = {0};
    const option options[] = {
        option_choice("format", "NAME", &format, format_names, "how to write it"),
        option_text("graph", "IRI", &graph, "only the triples of this named graph"),
        option_flag("default-graph", &default_graph, "only the triples of the default graph"),
        option_flag("union-default-graph", &running.union_default_graph,
                    "the triples of all graphs, merged into one"),
        option_flag("inferred", &inferred, "with the conclusions of the store's rules"),
        option_flag("canonical", &canonical,
                    "sorted N-Quads with the blank-node labels of RDFC-1.0"),
        option_choice("hash", "NAME", &hash, hash_names, "the hash function for --canonical"),
        option_stream(&stream),
        option_base(&base),
        option_context(),
        option_frame(),
        option_native_types(),
        option_expanded(),
        option_context_map(),
        option_memory(&opening.memory),
        {0},
    };
    const char *path = command_parse(&dump_command, argc, argv, options).items[0];
    jsonld_settle_format(&dump_command, &format, &running);
    format = format ? format : TRIVET_FORMAT_NQUADS;
    default_graph |= running.union_default_graph;
    if (graph && default_graph)
        command_misused(&dump_command, "choose either a named graph or the default graph");
    if (canonical &&
        (stream || (format != TRIVET_FORMAT_NQUADS && format != TRIVET_FORMAT_NTRIPLES)))
        command_misused(&dump_command, "--canonical writes nquads or ntriples, and cannot stream");
    if (hash && !canonical)
        command_misused(&dump_command, "--hash is for --canonical");
    trivet_layout layout = hash == HASH_SHA384 ? TRIVET_LAYOUT_CANONICAL_SHA384
                           : canonical         ? TRIVET_LAYOUT_CANONICAL
                           : stream            ? TRIVET_LAYOUT_STREAM
                                               : TRIVET_LAYOUT_SORTED;
    trivet_dump_scope scope = graph           ? TRIVET_DUMP_NAMED
                              : default_graph ? TRIVET_DUMP_DEFAULT
                                              : TRIVET_DUMP_ALL;

    trivet_store *store;
    trivet_result *result;
    trivet_error err;
    trivet_status status = open_source(path, base, opening, &store, NULL, &err);
    running.interrupt = interrupt_on_signals();
    if (status == TRIVET_OK)
        status = trivet_dump_with(store, scope, graph, &running, inferred, &result, &err);
    if (status == TRIVET_OK)
        status = output_result(store, result, format, layout, NULL, &err);
    trivet_store_close(store);
    return exit_status(status, &err);
}

const command dump_command = {
    .name = "dump",
    .operands = "SOURCE",
    .least = 1,
    .most = 1,
    .summary = "write out a store, or one of its graphs, as RDF",
    .details = "The default format is nquads. Of the RDF formats, only it, trig and jsonld can\n"
               "carry named graphs; for the others, choose one graph or merge them all.\n"
               "Turtle and TriG are sorted and nested, so the same data gives the same text.\n"
               "SOURCE is a store, or an RDF file.",
    .example = "trivet dump books.db | gzip > books.nq.gz\n"
               "trivet dump books.db --graph http://example.org/reviews --format turtle\n"
               "trivet dump books.ttl --canonical | sha256sum",
    .run = run_dump,
};
