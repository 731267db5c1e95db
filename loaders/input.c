#include "loaders/input.h"

#include <stdio.h>
#include <sys/stat.h>

#include "loaders/file_name.h"
#include "loaders/folder.h"
#include "loaders/jsonld/html.h"
#include "loaders/sniff/sniff.h"
#include "loaders/unpack.h"
#include "loaders/wide_text.h"
#include "rdf/iri.h"
#include "rdf/token.h"

enum { MAX_LAYERS = 8 }; /* Of packing. There must be a limit, as an archive can contain itself. */

enum { SHORTEST_STATEMENT = sizeof "<s><p><o>." - 1 };

typedef struct {
    uint64_t documents, left_out;
} input_counts;

/* A file or archive member, part of the way through its layers of packing. */
typedef struct {
    const trivet_input *input;
    const document_visitor *visitor;
    const char *name;
    bool is_member;
    unsigned layers;     /* Removed so far, from the input as a whole. */
    unsigned own_layers; /* Removed so far, from this file or member. */
    input_counts *counts;
} input_part;

bool
file_is_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic];
    struct stat about;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    return size == sizeof start && memcmp(start, magic, size) == 0;
}

const char *
input_name(const trivet_input *input)
{
    if (input->path && !(input->use_fd && strcmp(input->path, "-") == 0))
        return input->path;
    return input->use_fd && input->fd == 0 ? "(standard input)" : "";
}

void
error_name_source(trivet_error *err, const char *name)
{
    if (err->source[0] || err->status == TRIVET_CANCELLED || err->status == TRIVET_TIMEOUT)
        return;
    /* A path that is too long keeps its end, which has the file's name. */
    size_t size = strlen(name), kept = MIN(size, sizeof err->source - 1);
    memcpy(err->source, name + size - kept, kept + 1);
    for (const char *bad; (bad = utf8_find_invalid((span){err->source, kept}));)
        err->source[bad - err->source] = '?';
}

static trivet_status
leave_out(const input_part *p, const char *description)
{
    trivet_error cause;
    error_describe(&cause, TRIVET_UNSUPPORTED, "left out, as it is %s", description);
    error_name_source(&cause, p->name);
    if (p->visitor->left_out)
        p->visitor->left_out(p->visitor->context, &cause);
    p->counts->left_out++;
    return TRIVET_OK;
}

/* Leaves `base` empty if there is none. `stated` is a base that the document itself gives. */
static trivet_status
find_base(const input_part *p, span stated, buffer *base, trivet_error *err)
{
    const trivet_input *input = p->input;
    if (input->base)
        buffer_puts(base, input->base);
    else if (!input->use_fd && !input->data.data)
        TRY(iri_from_path(base, p->name, err));
    if (stated.size && iri_is_writable(stated) && (base->size || iri_is_absolute(stated))) {
        buffer outer = *base;
        *base = (buffer){.budget = outer.budget, .failed = outer.failed};
        iri_resolve(base, buffer_span(&outer), stated);
        buffer_free(&outer);
    }
    return buffer_string(base) ? TRIVET_OK : buffer_status(base, err);
}

static trivet_status
visit_document(const input_part *p, byte_stream *content, trivet_format format, span stated_base,
               trivet_error *err)
{
    p->counts->documents++;
    buffer base = {.budget = p->visitor->budget};
    trivet_status status = find_base(p, stated_base, &base, err);
    document found = {content, p->name, base.size ? base.data : NULL, format};
    if (status == TRIVET_OK)
        status = p->visitor->visit(p->visitor->context, &found, err);
    buffer_free(&base);
    return status;
}

/* Content that no parser can read fails the load. An archive member is left out instead if
 * nothing suggests that it holds data, or if the caller asked to skip errors. */
static trivet_status
reject(const input_part *p, name_meaning name, const sniff_result *content, trivet_error *err)
{
    bool claims_rdf = name.kind == NAMED_RDF || p->input->format != TRIVET_FORMAT_AUTO;
    bool holds_data =
        claims_rdf || name.kind == NAMED_UNREADABLE || content->class == CONTENT_UNREADABLE;
    if (p->is_member && (!holds_data || p->visitor->skip_errors))
        return leave_out(p, content->description);
    error_describe(err, claims_rdf ? TRIVET_SYNTAX : TRIVET_UNSUPPORTED, "this is %s%s",
                   content->description, p->is_member ? " (--skip-errors leaves it out)" : "");
    err->line = err->column = claims_rdf;
    return err->status;
}

static trivet_status
read_whole(byte_stream *content, buffer *text, trivet_error *err)
{
    for (size_t got = STREAM_HEAD_SIZE; got == STREAM_HEAD_SIZE; text->size += got) {
        char *room = buffer_room(text, STREAM_HEAD_SIZE);
        if (!room)
            return buffer_status(text, err);
        TRY(byte_stream_read(content, room, STREAM_HEAD_SIZE, &got, err));
    }
    return TRIVET_OK;
}

/* Returns TRIVET_DONE if the page has no JSON-LD. */
static trivet_status
visit_page(const input_part *p, byte_stream *content, trivet_error *err)
{
    buffer page = {.budget = p->visitor->budget}, base = page;
    trivet_status status = read_whole(content, &page, err);
    if (status == TRIVET_OK && !html_keep_scripts(&page, &base))
        status = TRIVET_DONE;
    if (status == TRIVET_OK && base.failed)
        status = out_of_memory(page.budget, err);
    if (status == TRIVET_OK) {
        memory_source source = {.bytes = buffer_span(&page)};
        byte_stream scripts;
        byte_stream_start(&scripts, byte_stream_from_memory, &source);
        status = visit_document(p, &scripts, TRIVET_FORMAT_JSONLD, buffer_span(&base), err);
    }
    buffer_free(&page);
    buffer_free(&base);
    return status;
}

/* A page in the place of a file that is named as RDF is a failed download, whatever it holds. */
static bool
may_be_page(const input_part *p, name_meaning name, const sniff_result *found)
{
    if (found->class != CONTENT_HTML)
        return false;
    if (p->input->format != TRIVET_FORMAT_AUTO)
        return p->input->format == TRIVET_FORMAT_JSONLD;
    return name.kind == NAMED_OTHER || name.kind == NAMED_NOTHING;
}

static trivet_status
visit_text(const input_part *p, byte_stream *content, trivet_error *err)
{
    name_meaning name = file_name_meaning(p->name);
    bool is_stated = p->input->format != TRIVET_FORMAT_AUTO;
    sniff_request request = {.format = is_stated ? p->input->format : name.format,
                             .is_stated = is_stated,
                             .prefer_lines = p->visitor->skip_errors,
                             .takes_any_json = p->visitor->takes_any_json,
                             .budget = p->visitor->budget};
    TRY(byte_stream_peek(content, &request.head, err));
    request.is_whole = content->ended;
    sniff_result found;
    TRY(sniff(&request, &found, err));
    /* A stated format makes any text pass as RDF, so it cannot tell a notice from data. */
    if (p->is_member && file_name_is_notice(p->name) && (is_stated || found.class != CONTENT_RDF))
        return TRIVET_OK;

    /* A file that is named as packed may have been unpacked by a browser, and is then text. */
    if (name.layers > p->own_layers &&
        (found.class == CONTENT_BINARY || request.head.size < SHORTEST_STATEMENT))
        return error_set(err, TRIVET_INVALID, "cannot unpack the file: it is %s",
                         request.head.size ? "damaged or cut short" : "empty");
    if (may_be_page(p, name, &found)) {
        trivet_status status = visit_page(p, content, err);
        if (status != TRIVET_DONE)
            return status;
        found = (sniff_result){CONTENT_HTML, .description = HTML_PAGE};
    }
    if (found.description)
        return reject(p, name, &found, err);

    /* A parser gives the more exact message, so it gets whatever the user meant as RDF. */
    bool meant_as_rdf = name.kind == NAMED_RDF || (name.kind == NAMED_NOTHING && !p->is_member);
    if (found.class == CONTENT_RDF || meant_as_rdf)
        return visit_document(p, content, found.format, (span){0}, err);
    found.description =
        "not Turtle, TriG, N-Triples, N-Quads, RDF/XML or JSON-LD, by its name and its "
        "start; if it is, state which (--format)";
    bool holds_no_data = p->is_member && name.kind != NAMED_UNREADABLE;
    return holds_no_data ? leave_out(p, "not RDF") : reject(p, name, &found, err);
}

static trivet_status
visit_unpacked(const input_part *p, byte_stream *content, span head, trivet_error *err)
{
    const char *encoding = wide_text_encoding(head);
    if (!encoding)
        return visit_text(p, content, err);
    wide_text *text;
    TRY(wide_text_open(content, encoding, p->visitor->budget, &text, err));
    trivet_status status = visit_text(p, wide_text_as_utf8(text), err);
    wide_text_close(text);
    return status;
}

static trivet_status visit_layer(void *context, const char *member, byte_stream *content,
                                 trivet_error *err);

static trivet_status
visit_content(input_part p, byte_stream *content, trivet_error *err)
{
    span head;
    trivet_status status = byte_stream_peek(content, &head, err);
    packing kind = status == TRIVET_OK ? packing_of(head) : PACKING_NONE;
    if (kind != PACKING_NONE && ++p.layers > MAX_LAYERS)
        status = error_set(err, TRIVET_LIMIT, "packed in more than %d layers", MAX_LAYERS);
    else if (kind != PACKING_NONE)
        status = unpack(content, kind, p.visitor->budget, p.visitor->watch, visit_layer, &p, err);
    else if (status == TRIVET_OK)
        status = visit_unpacked(&p, content, head, err);
    if (status != TRIVET_OK)
        error_name_source(err, p.name);
    return status;
}

static trivet_status
visit_layer(void *context, const char *member, byte_stream *content, trivet_error *err)
{
    input_part p = *(const input_part *)context;
    p.own_layers = member ? 0 : p.own_layers + 1;
    if (!member)
        return visit_content(p, content, err);
    if (file_name_is_hidden(member))
        return TRIVET_OK;

    buffer name = {.budget = p.visitor->budget};
    member += span_starts_with(span_of(member), SPAN("./")) ? 2 : 0;
    buffer_printf(&name, "%s%s%s", p.name, *p.name ? "/" : "", member);
    p.is_member = true;
    p.name = buffer_string(&name);
    trivet_status status = p.name ? visit_content(p, content, err) : buffer_status(&name, err);
    buffer_free(&name);
    return status;
}

static trivet_status
visit_file(input_part p, trivet_error *err)
{
    input_source source = {.watch = p.visitor->watch, .bytes_read = p.visitor->bytes_read};
    byte_stream content;
    byte_stream_start(&content, byte_stream_from_input, &source);
    trivet_status status = input_source_open(&source, p.input, err);
    content.seekable = source.size == INPUT_SIZE_UNKNOWN ? NULL : &source;
    if (status == TRIVET_OK)
        status = visit_content(p, &content, err);
    input_source_close(&source);
    if (status != TRIVET_OK)
        error_name_source(err, p.name);
    return status;
}

static trivet_status
visit_file_in_folder(void *context, const char *path, bool is_missing, trivet_error *err)
{
    input_part p = *(const input_part *)context;
    trivet_input file = *p.input;
    file.path = p.name = path;
    p.input = &file;
    p.is_member = true;
    name_meaning name = file_name_meaning(path);
    bool named_as_data = name.layers || (name.kind != NAMED_OTHER && name.kind != NAMED_NOTHING);
    if (is_missing && (p.visitor->skip_errors || !named_as_data))
        return leave_out(&p, "a link that leads nowhere");
    return visit_file(p, err);
}

static void
leave_out_hidden_folder(void *context, const char *path)
{
    input_part p = *(const input_part *)context;
    p.name = path;
    leave_out(&p, "a hidden folder");
}

static trivet_status
visit_folder(input_part p, trivet_error *err)
{
    folder_visitor files = {visit_file_in_folder, leave_out_hidden_folder, &p};
    TRY(folder_walk(p.name, &files, p.visitor->budget, p.visitor->watch, err));
    if (!p.counts->documents)
        return error_set(err, TRIVET_UNSUPPORTED,
                         "no file in the folder holds RDF that can be read");
    return TRIVET_OK;
}

static trivet_status
check_input(const trivet_input *input, trivet_error *err)
{
    if (input->format != TRIVET_FORMAT_AUTO && input->format < TRIVET_FORMAT_NTRIPLES)
        return error_set(err, TRIVET_UNSUPPORTED,
                         "that format is for query results; RDF is turtle, trig, ntriples, nquads, "
                         "rdfxml or jsonld");
    span base = span_of(input->base ? input->base : "");
    if (input->base && !(iri_is_absolute(base) && iri_is_writable(base)))
        return error_set(err, TRIVET_INVALID, "the base <%.*s> is not an absolute IRI",
                         SPAN_ARGS(base));
    return TRIVET_OK;
}

trivet_status
input_each_document(const trivet_input *input, const document_visitor *visitor, trivet_error *err)
{
    TRY(check_input(input, err));
    input_counts counts = {0};
    input_part top = {input, visitor, input_name(input), .counts = &counts};
    trivet_status status = input_is_folder(input) ? visit_folder(top, err) : visit_file(top, err);
    if (status == TRIVET_OK && counts.left_out && !counts.documents)
        status = error_set(err, TRIVET_UNSUPPORTED,
                           "no member of the archive holds RDF that can be read");
    if (status != TRIVET_OK)
        error_name_source(err, top.name);
    return status;
}
