/* trivet check: verifies a store. */
#include "cli/source.h"
#include "cli/terminal.h"

static int
run_check(int argc, char **argv)
{
    const char *path = command_parse(&check_command, argc, argv, (option[]){{0}}).items[0];
    trivet_store *store;
    trivet_store_stats stats;
    trivet_error err;
    trivet_status status = open_database(path, (trivet_store_options){0}, &store, &err);
    if (status == TRIVET_OK)
        status = trivet_store_get_stats(store, &stats, &err);
    if (status == TRIVET_OK)
        status = trivet_store_check(store, interrupt_on_signals(), &err);
    if (status == TRIVET_OK) {
        uint64_t triples = stats.default_triples + stats.named_quads;
        printf("ok: %s triple%s, %s term%s\n", spell_count(triples).text, plural(triples),
               spell_count(stats.terms).text, plural(stats.terms));
    }
    trivet_store_close(store);
    return exit_status(status, &err);
}

const command check_command = {
    .name = "check",
    .operands = "DB",
    .least = 1,
    .most = 1,
    .summary = "verify that a store is undamaged",
    .details = "Reads the whole store, and verifies its checksums, that all index orders hold the\n"
               "same quads, the dictionary, the statistics and the conclusions of its rules. It\n"
               "may run beside a server.",
    .example = "trivet check books.db",
    .run = run_check,
};
