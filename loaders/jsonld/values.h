/* Cuts JSON text into values that are small enough to be held as trees.
 *
 * Skimming finds where a value ends, following only strings and brackets. A large object is given
 * as an *outline*: its large members are JSON_IS_DEFERRED, and can be read later, one element at a
 * time. So @context and @id are known first wherever they stand. A deferred member is read again
 * from its file or, if that cannot seek, from a copy in a temporary file. */
#ifndef LOADERS_JSONLD_VALUES_H
#define LOADERS_JSONLD_VALUES_H

#include "base/temp_file.h"
#include "loaders/window.h"
#include "rdf/jsonld/json_tree.h"

typedef struct {
    uint64_t line, column;
} text_position;

/* Start zeroed. It must not move once it is open. */
typedef struct {
    window w;
    arena nodes; /* Holds the last value, and whatever the caller makes of it. */

    input_source *file; /* Where the text can be read again, or NULL. */
    uint64_t origin;    /* The offset in it of the window's first byte. */
    unsigned depth;     /* Of deferred members around this text. */
    json_parser parser;
    span text; /* Of the last value, or of its outline. */
    text_position start;
    buffer outline;
    struct deferred_member *deferred;
    size_t deferred_count, deferred_capacity;
    temp_file copy;

    input_source member_source; /* These two are for the text of a deferred member. */
    byte_stream *member_content;
} json_values;

trivet_status json_values_open(json_values *v, const document *source,
                               const reader_options *options, trivet_error *err);
/* Opens the text of a deferred member of the last value of `outer`, which must stay as it is. */
trivet_status json_values_open_member(json_values *v, json_values *outer, const json_node *deferred,
                                      trivet_error *err);
void json_values_close(json_values *v);

/* Moves past white space, and gives the next byte, or 0 at the end. */
trivet_status json_values_peek(json_values *v, char *next, trivet_error *err);
/* These two give the size of the document that starts here if that is certain even when it is
 * malformed, and else 0. The first is for one that fills the rest of the line; `after_line` says
 * that the last one did. The second is for a script of a page. */
trivet_status json_values_measure_line(json_values *v, bool after_line, size_t *size,
                                       trivet_error *err);
trivet_status json_values_measure_script(json_values *v, size_t *size, trivet_error *err);
/* Reads the value that starts here, which frees the last one. `size` is 0 unless it was measured.
 * *is_past says whether reading can go on after it, even if it is malformed. */
trivet_status json_values_next(json_values *v, size_t size, const json_node **out, bool *is_past,
                               trivet_error *err);
/* Reads a deferred member of the last value as a tree. */
trivet_status json_values_read_member(json_values *v, const json_node *deferred,
                                      const json_node **out, trivet_error *err);
/* Gives the error the position of a byte of the last value. */
void json_values_locate(const json_values *v, const char *at, trivet_error *err);

#endif
