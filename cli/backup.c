/* trivet backup: copies a store while it may be in use. */
#include <string.h>

#include "cli/source.h"
#include "cli/terminal.h"

static bool
is_folder(const char *copy)
{
    return !strstr(copy, "://") && copy[strlen(copy) - 1] == '/';
}

static int
run_backup(int argc, char **argv)
{
    trivet_strings paths = command_parse(&backup_command, argc, argv, (option[]){{0}});
    trivet_store *store;
    trivet_error err;
    trivet_status status = open_database(paths.items[0], (trivet_store_options){0}, &store, &err);
    if (status == TRIVET_OK)
        status = trivet_store_backup(store, paths.items[1], interrupt_on_signals(), &err);
    if (status == TRIVET_OK)
        say(is_folder(paths.items[1]) ? "published %s in %s, for a web server to serve"
                                      : "copied %s to %s",
            paths.items[0], paths.items[1]);
    trivet_store_close(store);
    return exit_status(status, &err);
}

const command backup_command = {
    .name = "backup",
    .operands = "DB COPY",
    .least = 2,
    .most = 2,
    .summary = "copy a store, even while it is being written",
    .details = "The copy is a store that holds the commits up to one moment. An existing COPY is\n"
               "never overwritten. To restore it, stop what uses DB and put COPY in its place.\n"
               "Either may be s3://BUCKET/PREFIX. A COPY that ends in / becomes a folder which,\n"
               "on any web server, can be queried by its URL.",
    .example = "trivet backup books.db books-monday.db\n"
               "trivet backup books.db s3://library/books",
    .run = run_backup,
};
