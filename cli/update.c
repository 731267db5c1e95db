/* trivet update: runs a SPARQL Update request. */
#include "cli/query.h"
#include "cli/source.h"
#include "cli/terminal.h"

static void
say_note(void *context, const trivet_error *note)
{
    (void)context;
    say_error(note);
}

trivet_status
update_and_print(trivet_store *store, const trivet_statement *statement, trivet_run_options options,
                 trivet_error *err)
{
    trivet_changes changes;
    options.allow_any_remote = options.allow_files = true;
    TRY(trivet_update_with(store, statement, &options, say_note, NULL, &changes, err));
    printf("Added %s quad%s, removed %s.\n", spell_count(changes.added).text, plural(changes.added),
           spell_count(changes.removed).text);
    return TRIVET_OK;
}

static int
run_update(int argc, char **argv)
{
    const char *file = NULL;
    trivet_strings bindings = {0};
    trivet_store_options opening = {.access = TRIVET_CREATE};
    trivet_prepare_options preparing = {.expect = TRIVET_EXPECT_UPDATE};
    trivet_run_options running = {0};
    const option options[] = {
        option_file(&file),
        option_base(&preparing.base),
        option_context_map(),
        option_no_inference(),
        option_bind(&bindings),
        option_timeout(&running.timeout),
        option_memory(&opening.memory),
        {0},
    };
    trivet_strings operands = command_parse(&update_command, argc, argv, options);

    sparql_text text;
    trivet_store *store = NULL;
    trivet_statement *statement = NULL;
    trivet_error err;
    trivet_status status = sparql_text_read(&update_command, operands.items[1], file, &text, &err);
    if (status == TRIVET_OK) {
        running.interrupt = interrupt_on_signals();
        status = open_database(operands.items[0], opening, &store, &err);
    }
    if (status == TRIVET_OK) {
        preparing.prefixes_from = store;
        statement = sparql_text_prepare(&text, preparing, bindings);
    }
    sparql_text_free(&text);
    if (statement)
        status = update_and_print(store, statement, running, &err);
    bool done = exit_status(status, &err) == EXIT_SUCCESS && statement;
    trivet_statement_free(statement);
    if (done)
        trivet_store_close(store);
    else
        trivet_store_abandon(store);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command update_command = {
    .name = "update",
    .operands = "DB [UPDATE]",
    .least = 1,
    .most = 2,
    .summary = "change a store with SPARQL Update, creating it if need be",
    .details = "Without UPDATE or --file, the request is read from standard input. It is one\n"
               "transaction: if any operation fails, the store stays as it was.",
    .example = "trivet update books.db 'INSERT DATA { <urn:isbn:1> rdfs:label \"Emma\" }'\n"
               "trivet update books.db --file corrections.ru",
    .run = run_update,
};
