/* trivet shell: runs entries from a terminal or from a script. */
#include <assert.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "cli/shell/editor.h"
#include "cli/shell/entry.h"
#include "cli/source.h"
#include "cli/terminal.h"

/* Runs a dot command or SPARQL, and returns whether it succeeded. The text must end in a NUL. */
static bool
run_entry(session *s, span text)
{
    assert(text.data[text.size] == '\0');
    const char *start = skip_blanks(text.data, text.data + text.size);
    span sparql = entry_sparql(text);
    if (*start != '.' && !sparql.size)
        return true;
    if (output_is_closed()) {
        say("<stdin>:%" PRIu64 ": the output was closed, so the rest of the script was not run",
            s->line);
        return false;
    }
    bool succeeded =
        *start == '.' ? session_run_dot_command(s, start) : session_run_sparql(s, sparql, s->view);
    trivet_error err;
    return exit_status(output_flush(&err), &err) == EXIT_SUCCESS && succeeded;
}

static void
greet(const session *s, const char *name, bool temporary)
{
    trivet_store_stats stats = {0};
    trivet_error err;
    if (trivet_store_get_stats(s->store, &stats, &err) != TRIVET_OK)
        say_error(&err);
    uint64_t triples = stats.default_triples + stats.named_quads;
    say("Trivet " TRIVET_VERSION ": %s triple%s in %s%s.", spell_count(triples).text,
        plural(triples), name, temporary ? " (a temporary copy)" : "");
    say("End a query with ;  Try .stats for an overview, or .help.");
}

static int
run_interactively(session *s)
{
    editor *e = editor_open(s);
    trivet_error err;
    if (!e)
        return exit_status(out_of_memory(NULL, &err), &err);
    for (const char *entry; !s->finished && (entry = editor_read(e));) {
        trivet_interrupt_clear(s->running.interrupt);
        run_entry(s, span_of(entry));
        trivet_interrupt_clear(s->running.interrupt);
    }
    editor_close(e);
    return EXIT_SUCCESS;
}

/* Runs standard input as a script. It stops at the first failure, as later entries may depend on
 * it. */
static int
run_script(session *s)
{
    buffer entry = {0};
    entry_scan scan = {0};
    char *line = NULL;
    size_t capacity = 0;
    trivet_error err;
    bool succeeded = true;
    s->line = 1;
    for (uint64_t number = 1; succeeded && !s->finished; number++) {
        ssize_t size = getline(&line, &capacity, stdin);
        span text = {line, (size_t)MAX(size, 0)};
        buffer_put_span(&entry, number == 1 ? without_byte_order_mark(text) : text);
        if (ferror(stdin) || !buffer_string(&entry)) {
            succeeded = exit_status(error_errno(&err, "cannot read the script"), &err) == 0;
        } else if (size < 0 || entry_is_complete(&scan, buffer_span(&entry))) {
            succeeded = run_entry(s, buffer_span(&entry));
            s->finished |= size < 0;
            s->line = number + 1;
            entry.size = 0;
            scan = (entry_scan){0};
        }
    }
    free(line);
    buffer_free(&entry);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int
run_shell(int argc, char **argv)
{
    session s = {.running.allow_any_remote = true};
    trivet_store_options opening = {0};
    bool scratch = false;
    const option options[] = {
        option_choice("format", "NAME", &s.format, format_names, "how to write results"),
        option_context_map(),
        option_mode(&s.running.mode),
        option_timeout(&s.running.timeout),
        option_memory(&opening.memory),
        option_threads(&s.running.threads),
        option_union_default_graph(&s.running.union_default_graph),
        option_no_inference(),
        option_flag("scratch", &scratch, "allow updates to the temporary copy of an RDF file"),
        {0},
    };
    const char *path = command_parse(&shell_command, argc, argv, options).items[0];
    if (strcmp(path, "-") == 0)
        command_misused(&shell_command, "standard input cannot hold both the data and the queries");

    bool temporary, interactive = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    trivet_error err;
    opening.access = access(path, W_OK) == 0 ? TRIVET_READ_WRITE : TRIVET_READ_ONLY;
    if (open_source(path, NULL, opening, &s.store, &temporary, &err) != TRIVET_OK)
        return exit_status(err.status, &err);
    if (scratch && !temporary) {
        session_free(&s);
        command_misused(&shell_command,
                        "--scratch is for an RDF file: updates to a store are kept");
    }
    s.refuses_updates = temporary && !scratch;
    s.running.interrupt = interrupt_on_signals();
    s.timer = interactive;
    if (interactive) {
        signal(SIGTERM, SIG_DFL); /* Ctrl-C cancels a request, but SIGTERM ends the shell. */
        greet(&s, path, temporary);
    }
    if (interactive && !s.running.union_default_graph)
        hint_at_named_graphs(s.store);
    int outcome = interactive ? run_interactively(&s) : run_script(&s);
    session_free(&s);
    return outcome;
}

const command shell_command = {
    .name = "shell",
    .operands = "SOURCE",
    .least = 1,
    .most = 1,
    .summary = "query and update interactively",
    .details = "SOURCE is a store, or an RDF file. A semicolon at the end of a line runs a\n"
               "query or an update; .help lists the shell's own commands. When standard input\n"
               "is not a terminal, it is a script, which stops at its first failure.",
    .example = "trivet shell books.db",
    .run = run_shell,
};
