#include "loaders/jsonld/values.h"

#include <stdlib.h>

#include "loaders/jsonld/html.h"

enum {
    VIEWS_PER_VALUE = 8,    /* An object that is longer than so many reads is outlined. */
    MAX_DEFERRED_DEPTH = 8, /* Each level skims the text again, so deeper values are held whole. */
};

enum { PLACEHOLDER_SIZE = sizeof "[]" - 1 };

typedef struct deferred_member {
    size_t in_outline;     /* Where its placeholder is. */
    uint64_t offset, size; /* In the file, or in the copy. */
    text_position start, end;
    const json_node *tree; /* Once it has been read whole. */
    span text;
} deferred_member;

/* Skimming */

typedef struct {
    size_t depth;
    bool in_string, is_done;
} skim_state;

static bool
is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r'); /* As yajl has it. */
}

/* A string that is not closed ends with its line, where the parser will find the fault. */
static inline const char *
skim_string(const window *w, const char *at, skim_state *s)
{
    while ((at = w->scan->string(at, w->end, '"')) < w->end) {
        if (*at == '\\') {
            at = MIN(at + 2, w->end);
        } else if (*at & 0x80) {
            while (at < w->end && (*at & 0x80))
                at++;
        } else {
            s->in_string = false;
            s->is_done = !s->depth;
            return at + 1;
        }
    }
    return at;
}

/* Returns the end of the value, or else of the view. */
static const char *
skim(const window *w, const char *at, skim_state *s)
{
    static const bool matters[256] = {['"'] = 1, ['{'] = 1, ['}'] = 1, ['['] = 1, [']'] = 1};
    while (at < w->end && !s->is_done) {
        if (s->in_string) {
            at = skim_string(w, at, s);
            continue;
        }
        while (s->depth && !matters[(unsigned char)*at])
            if (++at == w->end)
                return at;
        if (*at == '"')
            s->in_string = true;
        else if (*at == '{' || *at == '[')
            s->depth++;
        else if (s->depth)
            s->is_done = !--s->depth;
        else if ((s->is_done = *at == ']' || *at == '}' || *at == ',' || is_space(*at)))
            break;
        at++;
    }
    return at;
}

/* Skims on from w->at + *size, keeping the text in view, until the value or the document ends or
 * *size passes the limit. */
static trivet_status
skim_in_view(window *w, size_t limit, skim_state *s, size_t *size, trivet_error *err)
{
    for (;;) {
        *size = (size_t)(skim(w, w->at + *size, s) - w->at);
        if (s->is_done || w->last || *size > limit)
            return TRIVET_OK;
        TRY(window_advance(w, err));
    }
}

static text_position
position_of(window *w, const char *at)
{
    uint64_t column = window_column(w, at);
    return (text_position){w->line, column};
}

static trivet_status
fail_at(text_position where, trivet_status status, trivet_error *err)
{
    err->line = where.line;
    err->column = where.column;
    return status;
}

static trivet_status
never_closed(text_position start, trivet_error *err)
{
    error_describe(
        err, TRIVET_SYNTAX,
        "malformed JSON: the value that starts here is never closed; is the file cut short?");
    return fail_at(start, TRIVET_SYNTAX, err);
}

trivet_status
json_values_peek(json_values *v, char *next, trivet_error *err)
{
    for (window *w = &v->w;;) {
        while (w->at < w->end && is_space(*w->at))
            w->at++;
        /* Concatenated files have byte-order marks between their documents. */
        if (span_starts_with((span){w->at, (size_t)(w->end - w->at)}, SPAN("\uFEFF"))) {
            w->at += strlen("\uFEFF");
        } else if (w->at < w->end || w->last) {
            *next = (char)(w->at == w->end ? 0 : *w->at ? *w->at : '?');
            return TRIVET_OK;
        } else {
            TRY(window_advance(w, err));
        }
    }
}

/* Outlines */

/* Moves past the rest of a value that is being skimmed, and gives its text to `kept` or `copy`. */
static trivet_status
pass_value(window *w, skim_state *s, size_t skimmed, buffer *kept, temp_file *copy,
           trivet_error *err)
{
    text_position start = position_of(w, w->at);
    for (const char *end = skim(w, w->at + skimmed, s);; end = skim(w, w->at, s)) {
        span text = {w->at, (size_t)(end - w->at)};
        w->at = end;
        if (kept) {
            buffer_put_span(kept, text);
            TRY(buffer_status(kept, err));
        } else if (copy) {
            TRY(temp_file_append(copy, text.data, text.size, err));
        }
        if (s->is_done)
            return TRIVET_OK;
        if (w->last)
            return never_closed(start, err);
        TRY(window_advance(w, err));
    }
}

static trivet_status
outline_container(json_values *v, trivet_error *err)
{
    window *w = &v->w;
    skim_state s = {0};
    size_t size = 0;
    TRY(skim_in_view(w, w->options.read_size, &s, &size, err));
    if (size <= w->options.read_size)
        return pass_value(w, &s, size, &v->outline, NULL, err);

    if (!mem_reserve(v->nodes.budget, &v->deferred, &v->deferred_capacity, v->deferred_count + 1))
        return out_of_memory(v->nodes.budget, err);
    deferred_member *member = &v->deferred[v->deferred_count++];
    uint64_t start = window_offset(w, w->at);
    *member = (deferred_member){v->outline.size, v->file ? v->origin + start : v->copy.size,
                                .start = position_of(w, w->at)};
    buffer_puts(&v->outline, *w->at == '[' ? "[]" : "{}");
    TRY(pass_value(w, &s, size, NULL, v->file ? NULL : &v->copy, err));
    member->size = window_offset(w, w->at) - start;
    member->end = position_of(w, w->at);
    return TRIVET_OK;
}

static trivet_status
outline_members(json_values *v, trivet_error *err)
{
    window *w = &v->w;
    buffer_put(&v->outline, *w->at++);
    for (char c = 0; c != '}' && c != ']';) {
        if (w->at == w->end) {
            TRY(w->last ? never_closed(v->start, err) : window_advance(w, err));
            continue;
        }
        c = *w->at;
        if (c == '"')
            TRY(pass_value(w, &(skim_state){0}, 0, &v->outline, NULL, err));
        else if (c == '{' || c == '[')
            TRY(outline_container(v, err));
        else
            buffer_put(&v->outline, *w->at++);
    }
    v->text = buffer_span(&v->outline);
    return buffer_status(&v->outline, err);
}

/* Progress is counted when the members are read, and not now. */
static trivet_status
outline_object(json_values *v, trivet_error *err)
{
    if (!v->file)
        return outline_members(v, err);
    atomic_uint_least64_t *progress = v->file->bytes_read;
    v->file->bytes_read = NULL;
    trivet_status status = outline_members(v, err);
    v->file->bytes_read = progress;
    return status;
}

static void
mark_deferred(const json_values *v, json_node *object)
{
    size_t next = 0;
    for (json_node *m = object->first; m && next < v->deferred_count; m = m->next) {
        if (m->text.data == v->text.data + v->deferred[next].in_outline) {
            m->kind = JSON_IS_DEFERRED;
            next++;
        }
    }
}

/* Values */

static size_t
largest_tree(const window *w)
{
    return VIEWS_PER_VALUE * w->options.read_size;
}

/* Brings the text up to the next `stop` into view, with the byte after that if there is one. */
static trivet_status
view_until(window *w, char stop, size_t *size, trivet_error *err)
{
    for (;;) {
        const char *found = memchr(w->at, stop, (size_t)(w->end - w->at));
        *size = (size_t)((found ? found : w->end) - w->at);
        if (w->last || (found && found + 1 < w->end) || *size > largest_tree(w))
            return TRIVET_OK;
        TRY(window_advance(w, err));
    }
}

/* Inside a value, '{' can follow only '[', ',' and ':'. */
trivet_status
json_values_measure_line(json_values *v, bool after_line, size_t *size, trivet_error *err)
{
    window *w = &v->w;
    TRY(view_until(w, '\n', size, err));
    const char *end = w->at + *size, *last = end - 1;
    while (is_space(*last))
        last--;
    bool is_open = *last == '[' || *last == ',' || *last == ':';
    bool is_document =
        end + 1 < w->end ? end[1] == '{' && (after_line || !is_open) : w->last && after_line;
    *size = is_document ? *size : 0;
    return TRIVET_OK;
}

trivet_status
json_values_measure_script(json_values *v, size_t *size, trivet_error *err)
{
    TRY(view_until(&v->w, SCRIPT_SEPARATOR, size, err));
    *size = *size <= largest_tree(&v->w) ? *size : 0;
    return TRIVET_OK;
}

/* Sets v->text, and moves past the value. */
static trivet_status
take_value(json_values *v, size_t size, trivet_error *err)
{
    window *w = &v->w;
    skim_state s = {0};
    bool is_measured = size;
    if (!is_measured)
        TRY(skim_in_view(w, largest_tree(w), &s, &size, err));
    if (is_measured || size <= largest_tree(w)) {
        v->text = (span){w->at, MAX(size, w->at < w->end)};
        w->at += v->text.size;
        return TRIVET_OK;
    }
    if (*w->at == '{' && v->depth < MAX_DEFERRED_DEPTH)
        return outline_object(v, err);
    TRY(pass_value(w, &s, size, &v->outline, NULL, err));
    v->text = buffer_span(&v->outline);
    return TRIVET_OK;
}

trivet_status
json_values_next(json_values *v, size_t size, const json_node **out, bool *is_past,
                 trivet_error *err)
{
    *is_past = false;
    arena_reset(&v->nodes);
    buffer_free(&v->outline);
    temp_file_close(&v->copy);
    v->deferred_count = 0;
    v->text = SPAN("");
    v->start = position_of(&v->w, v->w.at);
    TRY(take_value(v, size, err));

    json_node *value;
    trivet_status status = json_parser_run(&v->parser, v->text, &v->nodes, &value, err);
    *is_past = size || status == TRIVET_OK;
    if (status != TRIVET_OK) {
        json_values_locate(v, v->parser.fault, err);
        return status;
    }
    mark_deferred(v, value);
    *out = value;
    return TRIVET_OK;
}

static bool
holds(span text, const char *at)
{
    return text.data && (uintptr_t)at - (uintptr_t)text.data <= text.size;
}

void
json_values_locate(const json_values *v, const char *at, trivet_error *err)
{
    const char *from = v->text.data;
    text_position known = v->start;
    bool is_in_outline = holds(v->text, at);
    for (size_t i = 0; i < v->deferred_count; i++) {
        const deferred_member *m = &v->deferred[i];
        const char *after = v->text.data + m->in_outline + PLACEHOLDER_SIZE;
        if (is_in_outline ? at >= after : holds(m->text, at)) {
            from = is_in_outline ? after : m->text.data;
            known = is_in_outline ? m->end : m->start;
        }
    }
    window counter = {.options = v->w.options};
    window_show(&counter, (span){from, 0}, known.line, known.column);
    window_locate(&counter, is_in_outline || from != v->text.data ? at : from, err);
}

/* Opening */

static void
start(json_values *v, input_source *file, const reader_options *options)
{
    v->file = file;
    v->nodes.budget = v->outline.budget = options->budget;
}

trivet_status
json_values_open(json_values *v, const document *source, const reader_options *options,
                 trivet_error *err)
{
    start(v, source->content->seekable, options);
    span head;
    TRY(byte_stream_peek(source->content, &head, err));
    v->origin = head.size - without_byte_order_mark(head).size;
    return window_open(&v->w, source, options, err);
}

static int
outline_order(const void *left, const void *right)
{
    const deferred_member *a = left, *b = right;
    return (a->in_outline > b->in_outline) - (a->in_outline < b->in_outline);
}

static deferred_member *
member_of(const json_values *v, const json_node *deferred)
{
    deferred_member wanted = {.in_outline = (size_t)(deferred->text.data - v->text.data)};
    return bsearch(&wanted, v->deferred, v->deferred_count, sizeof wanted, outline_order);
}

/* A source for just the member's bytes. It reads at offsets, so it disturbs no other. */
static input_source
source_of(const json_values *v, const deferred_member *member)
{
    input_source whole = v->file ? *v->file : (input_source){.fd = v->copy.fd};
    return (input_source){.data = whole.data ? whole.data + member->offset : NULL,
                          .fd = whole.fd,
                          .is_slice = true,
                          .start = whole.start + member->offset,
                          .size = member->size,
                          .watch = v->w.options.watch,
                          .bytes_read = whole.bytes_read};
}

trivet_status
json_values_open_member(json_values *v, json_values *outer, const json_node *deferred,
                        trivet_error *err)
{
    const reader_options *options = &outer->w.options;
    const deferred_member *member = member_of(outer, deferred);
    v->member_source = source_of(outer, member);
    v->depth = outer->depth + 1;
    start(v, &v->member_source, options);
    if (!(v->member_content = mem_alloc(options->budget, sizeof *v->member_content)))
        return out_of_memory(options->budget, err);
    byte_stream_start(v->member_content, byte_stream_from_input, &v->member_source);
    TRY(window_open(&v->w, &(document){.content = v->member_content}, options, err));
    v->w.line = member->start.line;
    v->w.column = member->start.column;
    return TRIVET_OK;
}

static trivet_status
read_whole(json_values *v, deferred_member *member, trivet_error *err)
{
    input_source source = source_of(v, member);
    char *text = member->size < SIZE_MAX ? arena_bytes(&v->nodes, (size_t)member->size + 1) : NULL;
    if (!text)
        return out_of_memory(v->nodes.budget, err);
    size_t size = 0;
    for (size_t got = 1; got && size < member->size; size += got)
        TRY(byte_stream_from_input(&source, text + size, (size_t)member->size - size, &got, err));
    text[size] = '\0';
    member->text = (span){text, size};
    json_node *tree;
    trivet_status status = json_parser_run(&v->parser, member->text, &v->nodes, &tree, err);
    if (status == TRIVET_OK)
        member->tree = tree;
    else
        json_values_locate(v, v->parser.fault, err);
    return status;
}

trivet_status
json_values_read_member(json_values *v, const json_node *deferred, const json_node **out,
                        trivet_error *err)
{
    deferred_member *member = member_of(v, deferred);
    if (!member->tree)
        TRY(read_whole(v, member, err));
    json_node *named = arena_copy(&v->nodes, member->tree, sizeof *named);
    if (!named)
        return out_of_memory(v->nodes.budget, err);
    named->key = deferred->key;
    named->at = deferred->at;
    *out = named;
    return TRIVET_OK;
}

void
json_values_close(json_values *v)
{
    window_close(&v->w);
    arena_free(&v->nodes);
    json_parser_free(&v->parser);
    buffer_free(&v->outline);
    mem_free(v->deferred);
    temp_file_close(&v->copy);
    mem_free(v->member_content);
}
