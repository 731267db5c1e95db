/* The trivet program: finds the subcommand and runs it. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/terminal.h"

static const command *const commands[] = {
    &load_command,     &query_command,   &update_command, &serve_command,    &shell_command,
    &stats_command,    &compare_command, &path_command,   &parse_command,    &dump_command,
    &diff_command,     &check_command,   &backup_command, &compact_command,  &index_command,
    &prefixes_command, &reason_command,  &why_command,    &validate_command,
};

static void
print_commands(FILE *out)
{
    fputs("Trivet is an RDF store with SPARQL, in one file.\n\n"
          "Usage: trivet COMMAND [OPTION]...\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExample:\n"
          "  trivet load books.db books.ttl\n"
          "  trivet query books.db 'SELECT * { ?s ?p ?o } LIMIT 10'\n"
          "  trivet serve books.db\n\n"
          "'trivet COMMAND --help' describes a command; 'trivet --version' gives the version.\n",
          out);
}

static int
run_command(int argc, char **argv)
{
    const char *names[COUNT_OF(commands) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        names[i] = commands[i]->name;
    int chosen = choose_name("command", argv[0], names);
    return chosen < 0 ? EXIT_USAGE : commands[chosen]->run(argc, argv);
}

static bool
asks_for_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* If a standard stream is closed, the next file opened would get its descriptor, and messages would
 * be written into that file. So closed streams are filled with /dev/null first. */
static void
reserve_standard_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDONLY)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

int
main(int argc, char **argv)
{
    reserve_standard_streams();
    /* A closed pipe and a file size limit then become errors from write(), which are handled. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    int status = EXIT_SUCCESS;
    if (argc < 2) {
        print_commands(stderr);
        status = EXIT_USAGE;
    } else if (strcmp(argv[1], "--version") == 0) {
        puts("trivet " TRIVET_VERSION);
    } else if (!asks_for_help(argv[1])) {
        status = run_command(argc - 1, argv + 1);
    } else if (argc > 2) {
        status = run_command(2, (char *[]){argv[2], "--help", NULL});
    } else {
        print_commands(stdout);
    }
    return output_finish(status);
}
