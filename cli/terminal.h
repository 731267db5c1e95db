/* The program's dealings with its user: output, messages and Ctrl-C. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <stdio.h>

#include "base/span.h"

/* A line on standard error, with any control character in it spelled out. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Says `file:line:column: cause`, or as much of that as is known. */
void say_error(const trivet_error *err);
/* Shows that line of the text, with a caret at that column; nothing if either is 0. */
void say_position(span text, uint64_t line_number, uint64_t place);
/* Both of those. */
void say_error_in(const trivet_error *err, span text);
/* EXIT_SUCCESS, or EXIT_FAILURE after say_error. */
int exit_status(trivet_status status, const trivet_error *err);

/* Whether the stream is a terminal that takes escape sequences. */
bool terminal_is_smart(FILE *stream);
/* The same, unless NO_COLOR is set. */
bool terminal_has_colour(FILE *stream);
/* In cells; 0 if the stream is no terminal. */
unsigned terminal_width(FILE *stream);

/* The text of these lasts until the end of the enclosing full expression, as in
 * printf("%s", spell_count(n).text). */
typedef struct {
    char text[32];
} spelling;

spelling spell_count(uint64_t count); /* 1,234,567 */
spelling spell_bytes(uint64_t bytes); /* 1.2 MB */
spelling spell_seconds(double time);  /* 340 µs, 12.5 ms, 3.20 s, 2 min 05 s */

static inline const char *
plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* From the first call on, Ctrl-C and SIGTERM raise this instead of ending the program; one that
 * comes while it is still raised does end it. */
trivet_interrupt *interrupt_on_signals(void);

/* Writes to standard output. A closed pipe gives TRIVET_CANCELLED, of which nothing is said.
 * Plain printf will do for small amounts, since main checks the stream at the end. */
trivet_status output_write(span text, trivet_error *err);
/* The same, with controls other than newlines spelled out, and a newline at the end. */
trivet_status output_lines(const char *lines, trivet_error *err);
/* Writes the whole result. TRIVET_FORMAT_AUTO is a table on a terminal; elsewhere it is TSV, or
 * N-Quads for a graph. */
trivet_status output_result(trivet_result *result, trivet_format format, trivet_error *err);
/* The same, but hands the text to a sink, or drops it if that is NULL. */
trivet_status drain_result(trivet_result *result, trivet_format format,
                           trivet_status (*sink)(span text, trivet_error *err), trivet_error *err);
/* Flushes standard output, and gives the program's exit status in view of any failed write. */
int output_finish(int status);

#endif
