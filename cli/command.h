/* Subcommands and their command lines. Each has a file, and a line in main.c's table. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <limits.h>
#include <stdlib.h>

#include "trivet.h"

enum { EXIT_USAGE = 2 };

typedef struct {
    const char *name;
    const char *operands; /* As the usage line shows them. */
    size_t least, most;   /* The number of operands that it takes. */
    const char *summary;  /* A phrase for the list of commands. */
    const char *details;  /* Lines of --help; may be NULL. */
    const char *example;  /* Lines that start with "trivet". */
    /* argv[0] is the name. Returns the exit status. */
    int (*run)(int argc, char **argv);
} command;

extern const command load_command, query_command, update_command, parse_command, dump_command,
    diff_command, serve_command, compare_command, path_command, shell_command, stats_command,
    check_command, compact_command, backup_command, index_command, prefixes_command, reason_command,
    why_command, validate_command;

/* The kind of an option fixes the type of its target. An option that is not given leaves its target
 * unchanged. */
typedef enum {
    OPTION_FLAG,    /* bool */
    OPTION_TEXT,    /* const char * */
    OPTION_LIST,    /* trivet_strings, of a repeatable option; they last until exit. */
    OPTION_NUMBER,  /* unsigned */
    OPTION_SECONDS, /* double */
    OPTION_SIZE,    /* size_t, from 128M or 1.5G. */
    OPTION_CHOICE,  /* An enum: the index of the name in `choices`. */
} option_kind;

typedef struct {
    const char *name;  /* Without the dashes. */
    const char *value; /* What --help calls its value; NULL for a flag. */
    option_kind kind;
    void *target;
    const char *help;
    const char *const *choices; /* Ends with NULL; an empty name cannot be chosen. */
} option;

/* These names are in the order of trivet_mode, trivet_join and trivet_format. */
extern const char *const mode_names[], *const join_names[], *const format_names[];
/* Like format_names, with only the formats that can be loaded. */
extern const char *const rdf_format_names[];

option option_flag(const char *name, bool *target, const char *help);
option option_text(const char *name, const char *value, const char **target, const char *help);
option option_list(const char *name, const char *value, trivet_strings *target, const char *help);
option option_number(const char *name, unsigned *target, const char *help);
option option_seconds(const char *name, double *target, const char *help);
option option_size(const char *name, size_t *target, const char *help);
option option_choice(const char *name, const char *value, void *target, const char *const *choices,
                     const char *help);

/* The options that mean the same to several commands. */
option option_file(const char **target);
option option_base(const char **target);
option option_mode(trivet_mode *target);
option option_threads(unsigned *target);
option option_union_default_graph(bool *target);
option option_no_inference(void);
option option_bind(trivet_strings *target);
option option_timeout(double *target);
option option_memory(size_t *target);
option option_stream(bool *target);

/* False once --no-inference has been given. */
bool inference_is_wanted(void);

/* Sets the target from the text of a value, or prints an error and returns false. */
bool option_set(const option *o, const char *text);

/* Fills the targets of the options, which end with a zeroed one, and returns the operands; a NULL
 * follows the last. Exits after --help and on wrong usage, so call it before opening anything. */
trivet_strings command_parse(const command *c, int argc, char **argv, const option *options);
/* Says what is wrong and where help is, and exits with EXIT_USAGE. */
_Noreturn void command_misused(const command *c, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns the index of the name among the choices. If it is none of them, this prints an error with
 * a suggestion and returns -1. */
int choose_name(const char *what, const char *name, const char *const *choices);

#endif
