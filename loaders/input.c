#include "loaders/input.h"

#include "loaders/unpack.h"
#include "rdf/iri.h"
#include "rdf/term.h"
#include "rdf/token.h"

enum { MAX_LAYERS = 8 }; /* Of packing; an archive can contain itself. */

typedef enum {
    NAMED_OTHER,
    NAMED_NOTHING, /* No extension, as in /dev/stdin. */
    NAMED_FORMAT,
    NAMED_OWL, /* RDF/XML or Turtle. */
    NAMED_XML, /* Perhaps RDF/XML. */
    NAMED_ARCHIVE,
    NAMED_COMPRESSED,
} name_kind;

typedef struct {
    const char *extension;
    name_kind kind;
    trivet_format format;
} name_meaning;

static const name_meaning extensions[] = {
    {"nt", NAMED_FORMAT, TRIVET_FORMAT_NTRIPLES},
    {"ntriples", NAMED_FORMAT, TRIVET_FORMAT_NTRIPLES},
    {"nq", NAMED_FORMAT, TRIVET_FORMAT_NQUADS},
    {"nquads", NAMED_FORMAT, TRIVET_FORMAT_NQUADS},
    {"ttl", NAMED_FORMAT, TRIVET_FORMAT_TURTLE},
    {"turtle", NAMED_FORMAT, TRIVET_FORMAT_TURTLE},
    {"n3", NAMED_FORMAT, TRIVET_FORMAT_TURTLE},
    {"trig", NAMED_FORMAT, TRIVET_FORMAT_TRIG},
    {"rdf", NAMED_FORMAT, TRIVET_FORMAT_RDFXML},
    {"rdfs", NAMED_FORMAT, TRIVET_FORMAT_RDFXML},
    {"rdfxml", NAMED_FORMAT, TRIVET_FORMAT_RDFXML},
    {"xml", NAMED_XML, TRIVET_FORMAT_RDFXML},
    {"owl", NAMED_OWL, TRIVET_FORMAT_AUTO},
    {"tar", NAMED_ARCHIVE, TRIVET_FORMAT_AUTO},
    {"tgz", NAMED_ARCHIVE, TRIVET_FORMAT_AUTO},
    {"tbz2", NAMED_ARCHIVE, TRIVET_FORMAT_AUTO},
    {"txz", NAMED_ARCHIVE, TRIVET_FORMAT_AUTO},
    {"zip", NAMED_ARCHIVE, TRIVET_FORMAT_AUTO},
    {"gz", NAMED_COMPRESSED, TRIVET_FORMAT_AUTO},
    {"bz2", NAMED_COMPRESSED, TRIVET_FORMAT_AUTO},
    {"xz", NAMED_COMPRESSED, TRIVET_FORMAT_AUTO},
    {"zst", NAMED_COMPRESSED, TRIVET_FORMAT_AUTO},
};

/* A file or member, on the way down through its layers of packing. */
typedef struct {
    const trivet_input *input;
    const document_visitor *visitor;
    const char *name;
    bool is_member;
    unsigned layers;
    uint64_t *documents, *ignored;
} place;

static span
file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return span_of(slash ? slash + 1 : path);
}

static name_meaning
meaning_of(span name)
{
    const char *dot = memrchr(name.data, '.', name.size);
    if (!dot)
        return (name_meaning){.kind = NAMED_NOTHING};
    span stem = {name.data, (size_t)(dot - name.data)};
    span extension = {dot + 1, name.size - stem.size - 1};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (span_equal_ignoring_case(extension, span_of(extensions[i].extension)))
            return extensions[i];
    return (name_meaning){.kind = NAMED_OTHER};
}

static name_meaning
meaning_under_compression(const char *path)
{
    span name = file_name(path);
    name_meaning meaning;
    while ((meaning = meaning_of(name)).kind == NAMED_COMPRESSED)
        name.size -= strlen(meaning.extension) + 1;
    return meaning;
}

bool
input_name_is_rdf(const char *path)
{
    name_kind kind = meaning_under_compression(path).kind;
    return kind != NAMED_OTHER && kind != NAMED_NOTHING;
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
    /* The end of a long path says the most. */
    size_t size = strlen(name), kept = MIN(size, sizeof err->source - 1);
    memcpy(err->source, name + size - kept, kept + 1);
    for (const char *bad; (bad = utf8_find_invalid((span){err->source, kept}));)
        err->source[bad - err->source] = '?';
}

/* A declaration, a comment or a tag with attributes: none of them can be an IRI in brackets. */
static bool
looks_like_xml(span head)
{
    const char *at = head.data, *end = at + head.size;
    at += span_starts_with(head, SPAN("\xEF\xBB\xBF")) ? 3 : 0;
    while (at < end && token_is(*at, CHAR_SPACE))
        at++;
    if (end - at < 2 || *at++ != '<')
        return false;
    if (*at == '!')
        return true;
    at += *at == '?';
    while (at < end && (token_is(*at, CHAR_NAME) || *at == ':'))
        at++;
    return at < end && token_is(*at, CHAR_SPACE);
}

/* What archives carry beside their data. Hidden files include macOS's "._name.ttl". */
static bool
is_packaging(const char *member)
{
    static const char *const starts[] = {".", "readme", "license", "licence", "copying"};
    span name = file_name(member);
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        span start = span_of(starts[i]);
        if (span_equal_ignoring_case((span){name.data, MIN(name.size, start.size)}, start))
            return i == 0 || !input_name_is_rdf(member);
    }
    return false;
}

static trivet_status
ignore_member(const place *p)
{
    trivet_error cause;
    error_describe(&cause, TRIVET_UNSUPPORTED, "left out, as it does not seem to be RDF");
    error_name_source(&cause, p->name);
    if (p->visitor->ignored)
        p->visitor->ignored(p->visitor->context, &cause);
    ++*p->ignored;
    return TRIVET_OK;
}

static trivet_status
visit_with_base(const place *p, document *found, trivet_error *err)
{
    const trivet_input *input = p->input;
    ++*p->documents;
    if (input->base || input->use_fd || input->data.data)
        return p->visitor->visit(p->visitor->context, found, err);

    buffer url = {.budget = p->visitor->budget};
    trivet_status status = iri_from_path(&url, p->name, err);
    if (status == TRIVET_OK)
        status = (found->base = buffer_string(&url))
                     ? p->visitor->visit(p->visitor->context, found, err)
                     : buffer_status(&url, err);
    buffer_free(&url);
    return status;
}

static trivet_status
visit_text(const place *p, byte_stream *content, span head, trivet_error *err)
{
    document found = {content, p->name, p->input->base, p->input->format};
    if (found.format != TRIVET_FORMAT_AUTO)
        return visit_with_base(p, &found, err);

    name_meaning meaning = meaning_under_compression(p->name);
    if (meaning.kind == NAMED_OTHER)
        return error_set(err, TRIVET_UNSUPPORTED,
                         "the name does not tell of a format that can be read; if it is one, "
                         "state it (--format turtle, trig, ntriples, nquads or rdfxml)");
    if (meaning.kind == NAMED_XML && p->is_member &&
        !memmem(head.data, head.size, RDF_NS, strlen(RDF_NS)))
        return ignore_member(p);
    found.format = meaning.format;
    if (found.format == TRIVET_FORMAT_AUTO && looks_like_xml(head))
        found.format = TRIVET_FORMAT_RDFXML;
    if (found.format == TRIVET_FORMAT_AUTO && p->visitor->prefer_lines && meaning.kind != NAMED_OWL)
        found.format = TRIVET_FORMAT_NQUADS;
    return visit_with_base(p, &found, err);
}

static trivet_status visit_layer(void *context, const char *member, byte_stream *content,
                                 trivet_error *err);

static trivet_status
visit_content(place p, byte_stream *content, trivet_error *err)
{
    span head;
    trivet_status status = byte_stream_peek(content, &head, err);
    packing kind = status == TRIVET_OK ? packing_of(head) : PACKING_NONE;
    if (kind != PACKING_NONE && ++p.layers > MAX_LAYERS)
        status = error_set(err, TRIVET_LIMIT, "packed in more than %d layers", MAX_LAYERS);
    else if (kind != PACKING_NONE)
        status = unpack(content, kind, p.visitor->budget, p.visitor->watch, visit_layer, &p, err);
    else if (status == TRIVET_OK)
        status = visit_text(&p, content, head, err);
    if (status != TRIVET_OK)
        error_name_source(err, p.name);
    return status;
}

static trivet_status
visit_layer(void *context, const char *member, byte_stream *content, trivet_error *err)
{
    place p = *(const place *)context;
    if (!member)
        return visit_content(p, content, err);

    buffer name = {.budget = p.visitor->budget};
    member += span_starts_with(span_of(member), SPAN("./")) ? 2 : 0;
    buffer_printf(&name, "%s%s%s", p.name, *p.name ? "/" : "", member);
    p.is_member = true;
    trivet_status status;
    if (!(p.name = buffer_string(&name)))
        status = out_of_memory(name.budget, err);
    else if (is_packaging(member))
        status = TRIVET_OK;
    else if (p.input->format == TRIVET_FORMAT_AUTO && !input_name_is_rdf(member))
        status = ignore_member(&p);
    else
        status = visit_content(p, content, err);
    buffer_free(&name);
    return status;
}

static trivet_status
check_input(const trivet_input *input, trivet_error *err)
{
    if (input->format != TRIVET_FORMAT_AUTO && input->format < TRIVET_FORMAT_NTRIPLES)
        return error_set(err, TRIVET_UNSUPPORTED,
                         "that format is for query results; RDF is turtle, trig, ntriples, nquads "
                         "or rdfxml");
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
    uint64_t documents = 0, ignored = 0;
    place top = {input, visitor, input_name(input), .documents = &documents, .ignored = &ignored};
    input_source source = {.watch = visitor->watch, .bytes_read = visitor->bytes_read};
    byte_stream content = {.source = byte_stream_from_input, .context = &source};

    trivet_status status = input_source_open(&source, input, err);
    if (status == TRIVET_OK)
        status = visit_content(top, &content, err);
    input_source_close(&source);
    if (status == TRIVET_OK && ignored && !documents)
        status = error_set(err, TRIVET_UNSUPPORTED,
                           "no member of the archive is named like an RDF file; state their format "
                           "(--format)");
    if (status != TRIVET_OK)
        error_name_source(err, top.name);
    return status;
}
