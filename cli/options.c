/* Describing options, and reading their values. */
#include <math.h>

#include "base/arena.h"
#include "cli/command.h"
#include "cli/terminal.h"

const char *const mode_names[] = {"auto", "relational", "native", NULL};
const char *const join_names[] = {"auto", "nested-loop", "index", "merge", "hash", NULL};
const char *const format_names[] = {"",     "table",       "tsv",      "csv",    "json",
                                    "xml",  "spreadsheet", "ntriples", "nquads", "turtle",
                                    "trig", "rdfxml",      "jsonld",   NULL};
const char *const rdf_format_names[] = {
    "", "", "", "", "", "", "", "ntriples", "nquads", "turtle", "trig", "rdfxml", "jsonld", NULL};

option
option_flag(const char *name, bool *target, const char *help)
{
    return (option){name, NULL, OPTION_FLAG, target, help, NULL};
}

option
option_text(const char *name, const char *value, const char **target, const char *help)
{
    return (option){name, value, OPTION_TEXT, target, help, NULL};
}

option
option_list(const char *name, const char *value, trivet_strings *target, const char *help)
{
    return (option){name, value, OPTION_LIST, target, help, NULL};
}

option
option_number(const char *name, unsigned *target, const char *help)
{
    return (option){name, "N", OPTION_NUMBER, target, help, NULL};
}

option
option_seconds(const char *name, double *target, const char *help)
{
    return (option){name, "SECONDS", OPTION_SECONDS, target, help, NULL};
}

option
option_size(const char *name, size_t *target, const char *help)
{
    return (option){name, "SIZE", OPTION_SIZE, target, help, NULL};
}

option
option_choice(const char *name, const char *value, void *target, const char *const *choices,
              const char *help)
{
    return (option){name, value, OPTION_CHOICE, target, help, choices};
}

option
option_file(const char **target)
{
    return option_text("file", "F", target, "read the SPARQL from this file");
}

option
option_base(const char **target)
{
    return option_text("base", "IRI", target,
                       "resolve relative IRIs against this (default: the file's own URL)");
}

option
option_mode(trivet_mode *target)
{
    return option_choice("mode", "MODE", target, mode_names,
                         "find neighbours by joins, by adjacency arrays, or by the cheaper");
}

option
option_threads(unsigned *target)
{
    return option_number("threads", target, "use at most this many cores (default: all)");
}

option
option_union_default_graph(bool *target)
{
    return option_flag("union-default-graph", target,
                       "take all graphs together as the default graph");
}

static bool no_inference;

option
option_no_inference(void)
{
    return option_flag("no-inference", &no_inference,
                       "leave out the conclusions of the store's rules");
}

bool
inference_is_wanted(void)
{
    return !no_inference;
}

option
option_bind(trivet_strings *target)
{
    return option_list("bind", "NAME=TERM", target,
                       "make ?NAME a constant: <iri>, prefix:name, '\"text\"', 42; repeatable");
}

option
option_timeout(double *target)
{
    return option_seconds("timeout", target, "fail after this long (default: no limit)");
}

option
option_memory(size_t *target)
{
    return option_size("memory", target, "use at most this much (default: half the RAM)");
}

option
option_stream(bool *target)
{
    return option_flag("stream", target, "write Turtle and TriG at once, unsorted and not nested");
}

/* Values */

/* Reads a decimal number without a sign or an exponent. Returns what follows it, or NULL. */
static const char *
read_amount(const char *text, double *out)
{
    char *end;
    *out = strtod(text, &end);
    return end > text && end <= text + strspn(text, "0123456789.") ? end : NULL;
}

static bool
read_number(const char *text, unsigned *out)
{
    double amount;
    const char *rest = read_amount(text, &amount);
    if (!rest || *rest || amount > UINT_MAX || amount != floor(amount))
        return false;
    *out = (unsigned)amount;
    return true;
}

static bool
read_seconds(const char *text, double *out)
{
    const char *rest = read_amount(text, out);
    return rest && (!*rest || strcmp(rest, "s") == 0);
}

static bool
read_size(const char *text, size_t *out)
{
    enum { LEAST_SIZE = 64 << 10 }; /* Anything less is a size whose unit was left out. */
    static const char units[] = "kmgt";
    double amount;
    const char *rest = read_amount(text, &amount);
    if (!rest)
        return false;
    const char *unit = *rest ? strchr(units, ascii_lower(*rest)) : NULL;
    if (unit) {
        amount = ldexp(amount, 10 * (int)(unit - units + 1));
        rest += rest[1] == 'i' ? 2 : 1;
    }
    if ((*rest && strcasecmp(rest, "B") != 0) || amount < LEAST_SIZE ||
        amount > (double)(SIZE_MAX / 4))
        return false;
    *out = (size_t)amount;
    return true;
}

static bool
append_item(trivet_strings *list, const char *item)
{
    static arena until_exit;
    const char **items = arena_array(&until_exit, const char *, list->count + 1);
    if (!items)
        return false;
    for (size_t i = 0; i < list->count; i++)
        items[i] = list->items[i];
    items[list->count] = item;
    *list = (trivet_strings){items, list->count + 1};
    return true;
}

static bool
read_choice(const option *o, const char *text)
{
    trivet_format format = trivet_format_from_name(text);
    if (format && strcmp(o->name, "format") == 0)
        text = trivet_format_name(format); /* Formats have other spellings too, such as "ttl". */
    int chosen = choose_name(o->name, text, o->choices);
    if (chosen < 0)
        return false;
    *(int *)o->target = chosen;
    return true;
}

static bool
expect(bool met, const option *o, const char *wanted, const char *text)
{
    if (!met)
        say("trivet: --%s takes %s, not '%s'", o->name, wanted, text);
    return met;
}

bool
option_set(const option *o, const char *text)
{
    switch (o->kind) {
    case OPTION_FLAG:
        *(bool *)o->target = true;
        return true;
    case OPTION_TEXT:
        *(const char **)o->target = text;
        return true;
    case OPTION_LIST:
        return expect(append_item(o->target, text), o, "as many values as fit in memory", text);
    case OPTION_NUMBER:
        return expect(read_number(text, o->target), o, "a whole number", text);
    case OPTION_SECONDS:
        return expect(read_seconds(text, o->target), o, "seconds, such as 30 or 0.5", text);
    case OPTION_SIZE:
        return expect(read_size(text, o->target), o, "a size of at least 64K, such as 128M or 1.5G",
                      text);
    default:
        return read_choice(o, text);
    }
}
