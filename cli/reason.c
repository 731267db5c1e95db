/* trivet reason: sets a store's rules, and reports on their conclusions. */
#include "cli/source.h"
#include "cli/terminal.h"

enum { EXIT_CONTRADICTED = 3, LISTED_CONTRADICTIONS = 10 };

typedef struct {
    trivet_strings rules;
    const char *max_conclusions;
    unsigned limit;
    trivet_store_options opening;
    trivet_run_options running;
} reason_settings;

static bool
is_standard(const char *name)
{
    return strcmp(name, "rdfs") == 0 || strcmp(name, "owl-rl") == 0;
}

static trivet_status
read_sources(trivet_strings names, sparql_text *files, trivet_rule_source *sources,
             trivet_error *err)
{
    for (size_t i = 0; i < names.count; i++) {
        sources[i].name = names.items[i];
        if (is_standard(names.items[i]))
            continue;
        trivet_status status =
            sparql_text_read(&reason_command, NULL, names.items[i], &files[i], err);
        if (status == TRIVET_IO && !strpbrk(names.items[i], "./"))
            return error_set(
                err, status,
                "--rules takes rdfs, owl-rl, none or a file, and '%.100s' is none of them",
                names.items[i]);
        TRY(status);
        sources[i] = (trivet_rule_source){files[i].name, buffer_span(&files[i].text)};
    }
    return TRIVET_OK;
}

static bool
set_rules(trivet_store *store, const reason_settings *s, uint64_t max_conclusions)
{
    trivet_strings names = s->rules;
    names.count -= names.count == 1 && strcmp(names.items[0], "none") == 0;
    trivet_error err;
    sparql_text *files = mem_calloc(NULL, names.count + 1, sizeof *files);
    trivet_rule_source *sources = mem_calloc(NULL, names.count + 1, sizeof *sources);
    trivet_status status =
        files && sources ? read_sources(names, files, sources, &err) : out_of_memory(NULL, &err);
    if (status == TRIVET_OK)
        status =
            trivet_store_set_rules(store, sources, names.count, max_conclusions, &s->running, &err);
    span at_fault = SPAN("");
    for (size_t i = 0; files && status != TRIVET_OK && i < names.count; i++)
        if (files[i].name && strcmp(files[i].name, err.source) == 0)
            at_fault = buffer_span(&files[i].text);
    if (status != TRIVET_OK)
        say_error_in(&err, at_fault);
    for (size_t i = 0; files && i < names.count; i++)
        sparql_text_free(&files[i]);
    mem_free(files);
    mem_free(sources);
    return status == TRIVET_OK;
}

static trivet_status
print_contradictions(trivet_store *store, const reason_settings *s, bool *any, trivet_error *err)
{
    trivet_proof *proof;
    bool has_more;
    TRY(trivet_contradictions(store, s->limit ? s->limit : SIZE_MAX, &s->running, &proof, &has_more,
                              err));
    uint64_t count = 0;
    const trivet_proof_step *step;
    for (size_t i = 0; (step = trivet_proof_get_step(proof, i)); i++)
        count += step->quad[0].kind == TRIVET_UNBOUND;
    const char *report = trivet_proof_report(proof, NULL);
    trivet_status status = report ? TRIVET_OK : out_of_memory(NULL, err);
    if ((*any = count) && report) {
        printf("%s%s contradiction%s:\n\n", has_more ? "The first " : "", spell_count(count).text,
               plural(count));
        status = output_write(span_of(report), err);
    }
    trivet_proof_free(proof);
    return status;
}

static trivet_status
report(trivet_store *store, const reason_settings *s, bool *is_contradicted, trivet_error *err)
{
    trivet_reasoning_stats stats;
    TRY(trivet_store_get_reasoning(store, &stats, err));
    if (!stats.rules)
        return output_lines("The store has no rules.", err);
    char line[sizeof stats.sources + 256];
    snprintf(line, sizeof line, "%s triple%s inferred from %s, by %s rule%s of %s.",
             spell_count(stats.conclusions).text, plural(stats.conclusions),
             stats.union_default_graph ? "all graphs" : "the default graph",
             spell_count(stats.rules).text, plural(stats.rules), stats.sources);
    TRY(output_lines(line, err));
    trivet_store_stats sizes;
    TRY(trivet_store_get_stats(store, &sizes, err));
    if (sizes.named_quads && !sizes.default_triples && !stats.union_default_graph)
        say("trivet: the data is all in named graphs, which rules read only with "
            "--union-default-graph");
    return print_contradictions(store, s, is_contradicted, err);
}

static uint64_t
read_max_conclusions(const char *text)
{
    char *end = NULL;
    double count = text ? strtod(text, &end) : 0;
    if (text && (*end || !(count >= 1 && count <= 1e18)))
        command_misused(&reason_command,
                        "--max-conclusions takes a number, such as 50000000 or 5e9");
    return (uint64_t)count;
}

static int
run_reason(int argc, char **argv)
{
    reason_settings s = {.limit = LISTED_CONTRADICTIONS};
    const option options[] = {
        option_list("rules", "RULES", &s.rules,
                    "rdfs, owl-rl, a file of rules, or none; may be repeated"),
        option_flag("union-default-graph", &s.running.union_default_graph,
                    "take the premises from all graphs"),
        option_text(
            "max-conclusions", "N", &s.max_conclusions,
            "refuse a write that leaves more (default: 10 million, and 20 for each triple)"),
        option_number("limit", &s.limit, "list this many contradictions (default: 10; 0: all)"),
        option_threads(&s.running.threads),
        option_timeout(&s.running.timeout),
        option_memory(&s.opening.memory),
        {0},
    };
    const char *path = command_parse(&reason_command, argc, argv, options).items[0];
    if (!s.rules.count && (s.max_conclusions || s.running.union_default_graph))
        command_misused(&reason_command,
                        "--union-default-graph and --max-conclusions go with --rules");
    for (size_t i = 0; s.rules.count > 1 && i < s.rules.count; i++)
        if (strcmp(s.rules.items[i], "none") == 0)
            command_misused(&reason_command, "--rules none cannot go with other rules");
    uint64_t max_conclusions = read_max_conclusions(s.max_conclusions);
    s.opening.access = s.rules.count ? TRIVET_READ_WRITE : TRIVET_READ_ONLY;

    trivet_store *store;
    trivet_error err;
    bool is_contradicted = false;
    trivet_status status = open_database(path, s.opening, &store, &err);
    s.running.interrupt = interrupt_on_signals();
    bool is_refused =
        status == TRIVET_OK && s.rules.count && !set_rules(store, &s, max_conclusions);
    if (status == TRIVET_OK && !is_refused)
        status = report(store, &s, &is_contradicted, &err);
    trivet_store_close(store);
    if (status == TRIVET_OK && is_contradicted && !s.rules.count)
        return EXIT_CONTRADICTED;
    return is_refused ? EXIT_FAILURE : exit_status(status, &err);
}

const command reason_command = {
    .name = "reason",
    .operands = "DB",
    .least = 1,
    .most = 1,
    .summary = "give a store rules, whose conclusions it then keeps up",
    .details = "The rules replace any that the store had. From then on, every load and update\n"
               "keeps their conclusions exact, and queries see those in the default graph.\n"
               "A file of rules has CONSTRUCT queries, and ASK queries for contradictions.\n"
               "Without --rules it only reports, and exits with 3 if there are contradictions.",
    .example = "trivet reason books.db --rules owl-rl\n"
               "trivet reason books.db --rules rdfs --rules series.rq",
    .run = run_reason,
};
