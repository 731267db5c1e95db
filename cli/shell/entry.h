/* Telling where an entry ends: a dot command with its line, and SPARQL with a semicolon that is
 * the last thing on a line and outside all brackets, strings and comments. */
#ifndef CLI_SHELL_ENTRY_H
#define CLI_SHELL_ENTRY_H

#include "base/span.h"

/* Start zeroed. */
typedef struct {
    size_t scanned;
    size_t end; /* Just past the last token. */
    long depth;
    char long_quote; /* Of the long string that is open, or 0. */
    bool has_group, ends_in_semicolon;
} entry_scan;

/* The text is the one scanned before, with more whole lines at its end. */
bool entry_is_complete(entry_scan *scan, span text);
/* Whether it looks like a whole request that lacks only its semicolon. */
bool entry_could_end(const entry_scan *scan);
/* The SPARQL without the semicolon that ends it. */
span entry_sparql(span text);

/* Past white space and comments. */
const char *skip_blanks(const char *at, const char *end);

#endif
