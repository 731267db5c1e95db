/* trivet validate: checks data against SHACL shapes. */
#include <sys/stat.h>

#include "base/machine.h"
#include "cli/result_output.h"
#include "cli/source.h"
#include "cli/terminal.h"

enum { EXIT_DOES_NOT_CONFORM = 3, MOST_NESTED_RESULTS = 10000 };

static const char *const report_format_names[] = {"",     "table",  "",         "",       "",
                                                  "",     "",       "ntriples", "nquads", "turtle",
                                                  "trig", "rdfxml", "jsonld",   NULL};

static bool
is_same_file(const char *a, const char *b)
{
    struct stat x, y;
    return strcmp(a, b) == 0 ||
           (stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino);
}

static bool
has_all_of(trivet_strings paths, trivet_strings wanted)
{
    size_t found = 0;
    for (size_t i = 0; i < wanted.count; i++) {
        size_t at = 0;
        while (at < paths.count && !is_same_file(paths.items[at], wanted.items[i]))
            at++;
        found += at < paths.count;
    }
    return found == wanted.count;
}

static void
say_warning(void *context, const char *message)
{
    (void)context;
    say("trivet: %s", message);
}

static int
run_validate(int argc, char **argv)
{
    trivet_validate_options what = {.on_warning = say_warning};
    trivet_run_options running = {0};
    trivet_strings shape_paths = {0};
    trivet_format format = TRIVET_FORMAT_TABLE;
    const char *base = NULL;
    size_t memory = default_store_memory();
    bool allow_warnings = false, quiet = false;
    const option options[] = {
        option_list("shapes", "FILE", &shape_paths,
                    "the shapes: an RDF file, a folder or a store; repeatable"),
        option_list("shapes-graph", "IRI", &what.shape_graphs,
                    "the shapes are in this named graph; repeatable"),
        option_list("graph", "IRI", &running.default_graphs,
                    "validate this named graph; repeatable"),
        option_union_default_graph(&running.union_default_graph),
        option_no_inference(),
        option_list("focus", "IRI", &what.focus_nodes, "validate only this node; repeatable"),
        option_choice("format", "NAME", &format, report_format_names, "how to write the report"),
        option_flag("quiet", &quiet, "print no report; the exit status tells"),
        option_flag("allow-warnings", &allow_warnings,
                    "exit with 0 if the results are only warnings and notes"),
        option_flag("lenient", &what.lenient,
                    "leave out what is ill-formed, unsupported or not given, with a warning"),
        option_base(&base),
        option_context_map(),
        option_timeout(&running.timeout),
        option_memory(&memory),
        option_threads(&running.threads),
        {0},
    };
    trivet_strings paths = command_parse(&validate_command, argc, argv, options);
    bool is_one_source = has_all_of(paths, shape_paths) && has_all_of(shape_paths, paths);
    trivet_strings input = {(const char *[]){"-"}, 1};
    if (!is_one_source && has_all_of(paths, input) && has_all_of(shape_paths, input))
        command_misused(&validate_command, "only the data or the shapes can be standard input");
    if (running.default_graphs.count && running.union_default_graph)
        command_misused(&validate_command, "choose either named graphs or the merge of all graphs");
    what.no_inference = !inference_is_wanted();

    /* The work is charged to the data's store. That of the shapes needs only its cache. */
    bool has_own_store = shape_paths.count && !is_one_source;
    trivet_store_options opening = {.memory = has_own_store ? memory / 5 * 4 : memory};
    trivet_load_options loading = {.memory = MIN(opening.memory, default_load_memory()),
                                   .threads = running.threads};
    trivet_input template = {.base = base};
    trivet_store *store = NULL, *shapes = NULL;
    trivet_result *report;
    trivet_validation summary = {0};
    trivet_error err;
    trivet_status status = TRIVET_OK;
    if (has_own_store)
        status = open_source_into(shape_paths, template, loading, 0, opening, &shapes, &err);
    if (status == TRIVET_OK)
        status = open_source_into(paths, template, loading, 0, opening, &store, &err);
    what.shapes = is_one_source ? store : shapes;
    running.interrupt = interrupt_on_signals();
    bool lacks_something = false;
    if (status == TRIVET_OK) {
        status = trivet_validate(store, &what, &running, &summary, quiet ? NULL : &report, &err);
        lacks_something = status == TRIVET_UNSUPPORTED && !what.lenient;
    }
    trivet_store_close(shapes);
    if (status == TRIVET_OK && !running.default_graphs.count && !running.union_default_graph)
        hint_at_named_graphs(store);
    /* Nested Turtle is easier to read, but takes long to lay out. */
    bool is_short = summary.violations + summary.warnings + summary.infos <= MOST_NESTED_RESULTS;
    if (status == TRIVET_OK && !quiet)
        status = output_result(store, report, format,
                               is_short ? TRIVET_LAYOUT_SORTED : TRIVET_LAYOUT_STREAM, NULL, &err);
    trivet_store_close(store);
    int outcome = exit_status(status, &err);
    if (lacks_something)
        say("trivet: --lenient validates without it");
    bool passes = summary.conforms || (allow_warnings && !summary.violations);
    return outcome == EXIT_SUCCESS && !passes ? EXIT_DOES_NOT_CONFORM : outcome;
}

const command validate_command = {
    .name = "validate",
    .operands = "SOURCE...",
    .least = 1,
    .most = SIZE_MAX,
    .summary = "check data against SHACL shapes",
    .details =
        "SOURCE is a store, or RDF files and folders, which are merged. Without --shapes or\n"
        "--shapes-graph, the shapes are looked for in the data. Imports are never fetched.\n"
        "The exit status is 0 if the data conforms, 3 if it does not, and 1 if the shapes\n"
        "are ill-formed or could not all be checked.",
    .example = "trivet validate books.db --shapes shapes.ttl\n"
               "trivet validate building.ttl Brick.ttl --shapes Brick.ttl --format turtle",
    .run = run_validate,
};
