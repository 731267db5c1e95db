/* trivet diff: says how two sources differ. */
#include "base/machine.h"
#include "cli/source.h"
#include "cli/terminal.h"

enum { EXIT_DIFFERENT = 3 };

static trivet_status
print_diff(trivet_diff *diff, trivet_error *err)
{
    for (trivet_status status = TRIVET_OK; status != TRIVET_DONE;) {
        char block[64 << 10];
        size_t size;
        status = trivet_diff_read(diff, block, sizeof block, &size, err);
        if (status != TRIVET_OK && status != TRIVET_DONE)
            return status;
        TRY(output_write((span){block, size}, err));
    }
    return TRIVET_OK;
}

static int
run_diff(int argc, char **argv)
{
    trivet_diff_options what = {0};
    trivet_run_options running = {0};
    const char *base = NULL;
    size_t memory = default_store_memory();
    bool default_graph = false, graph_per_file = false, quiet = false;
    const option options[] = {
        option_flag("update", &what.as_update, "print a SPARQL update that turns OLD into NEW"),
        option_flag("quiet", &quiet, "print nothing; the exit status tells"),
        option_text("graph", "IRI", &what.graph,
                    "only this named graph, which also gets the triples of a file"),
        option_flag("default-graph", &default_graph, "only the default graphs"),
        option_flag("graph-per-file", &graph_per_file,
                    "put each file's triples in a graph named by its URL"),
        option_base(&base),
        option_context_map(),
        option_timeout(&running.timeout),
        option_memory(&memory),
        option_threads(&running.threads),
        {0},
    };
    const char *const *paths = command_parse(&diff_command, argc, argv, options).items;
    if ((what.graph != NULL) + default_graph + graph_per_file > 1)
        command_misused(&diff_command,
                        "choose one of --graph, --default-graph and --graph-per-file");
    if (strcmp(paths[0], "-") == 0 && strcmp(paths[1], "-") == 0)
        command_misused(&diff_command, "only one source can be standard input");
    what.scope = what.graph      ? TRIVET_DUMP_NAMED
                 : default_graph ? TRIVET_DUMP_DEFAULT
                                 : TRIVET_DUMP_ALL;

    /* The work is charged to the first store. The second uses only its cache: a quarter. */
    size_t share = memory / 5 * 4;
    trivet_store *stores[2] = {0};
    trivet_diff *diff = NULL;
    trivet_error err;
    trivet_status status = TRIVET_OK;
    for (size_t i = 0; i < 2 && status == TRIVET_OK; i++)
        status = open_source_into((trivet_strings){&paths[i], 1}, (trivet_input){.base = base},
                                  (trivet_load_options){what.graph,
                                                        .memory = MIN(share, default_load_memory()),
                                                        .threads = running.threads},
                                  graph_per_file ? TRIVET_LOAD_GRAPH_PER_FILE : 0,
                                  (trivet_store_options){.memory = share}, &stores[i], &err);
    running.interrupt = interrupt_on_signals();
    if (status == TRIVET_OK)
        status = trivet_diff_open(stores[0], stores[1], &what, &running, &diff, &err);
    trivet_changes changes = diff ? trivet_diff_changes(diff) : (trivet_changes){0};
    bool differs = changes.added || changes.removed;
    if (status == TRIVET_OK && !quiet)
        status = print_diff(diff, &err);
    if (status == TRIVET_OK && !quiet && differs)
        say("%s triple%s added, %s removed.", spell_count(changes.added).text,
            plural(changes.added), spell_count(changes.removed).text);
    trivet_diff_close(diff);
    trivet_store_close(stores[0]);
    trivet_store_close(stores[1]);
    int outcome = exit_status(status, &err);
    return outcome == EXIT_SUCCESS && differs ? EXIT_DIFFERENT : outcome;
}

const command diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .least = 2,
    .most = 2,
    .summary = "show how two stores or RDF files differ",
    .details = "Each is a store, an RDF file or a folder. Order, syntax and the labels of blank\n"
               "nodes make no difference. Prints N-Quads: - for one that only OLD has, + for one\n"
               "that only NEW has, and neither for one that shows where a blank node is.\n"
               "The exit status is 0 if the two are the same, and 3 if they differ.",
    .example = "trivet diff books.db books.ttl\n"
               "trivet diff books.db books.ttl --update | trivet update copy.db",
    .run = run_diff,
};
