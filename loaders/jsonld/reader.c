/* Reads JSON-LD: any number of documents, one after another. Each element of an outermost array or
 * of a deferred member is parsed, expanded and turned into quads before the next is read. */
#include "loaders/grammar.h"
#include "loaders/jsonld/html.h"
#include "loaders/jsonld/quads.h"
#include "loaders/jsonld/session.h"
#include "loaders/jsonld/values.h"
#include "rdf/iri.h"
#include "rdf/token.h"

/* The document's own text, or that of a deferred member. */
typedef struct {
    json_values values;
    context_cache *contexts;
    const jsonld_context *active; /* NULL for the context that each document starts with. */
    active_property property;
    const item_place *place;
} level;

typedef struct {
    const document *source;
    const reader_sink *sink;
    jsonld_session *session;
    trivet_error *err;
    quad_maker quads;
    level *current;
    const jsonld_context *announced; /* The last whose prefixes the sink was given. */
    bool error_is_final;
} jsonld_reader;

static void
count_drop(void *context, drop_reason reason, span text)
{
    const jsonld_reader *r = context;
    drop_counts_add(&r->session->dropped, reason, text, r->source->name);
}

static trivet_status
read_member_whole(void *context, const json_node *deferred, const json_node **out,
                  trivet_error *err)
{
    return json_values_read_member(&((jsonld_reader *)context)->current->values, deferred, out,
                                   err);
}

static trivet_status
announce_prefixes(void *context, const jsonld_context *set, trivet_error *err)
{
    jsonld_reader *r = context;
    const jsonld_context *known = r->announced;
    r->announced = set;
    for (const jsonld_context *c = set; c && c != known && r->sink->prefix; c = c->parent) {
        for (size_t i = 0; c->defines_prefixes && i < c->count; i++) {
            const term_definition *d = c->terms[i].definition;
            if (d && d->is_prefix && token_is_prefix_name(d->name) && iri_is_absolute(d->iri) &&
                iri_is_writable(d->iri))
                TRY(r->sink->prefix(r->sink->context, d->name, d->iri, err));
        }
    }
    return TRIVET_OK;
}

static trivet_status
find_active_context(jsonld_reader *r, level *l, const jsonld_context **out)
{
    if (context_cache_is_full(l->contexts)) {
        context_cache_clear(l->contexts);
        r->announced = NULL;
    }
    span given = r->session->settings.context;
    *out = l->active ? l->active : &jsonld_empty_context;
    if (l->active || !given.size)
        return TRIVET_OK;
    TRY(context_apply_given(l->contexts, given, out, r->err));
    return announce_prefixes(r, *out, r->err);
}

static trivet_status
convert(jsonld_reader *r, level *l, const json_node *value, bool is_document)
{
    const jsonld_context *active;
    r->error_is_final = true;
    TRY(find_active_context(r, l, &active));
    r->error_is_final = false;
    arena *a = r->quads.arena = &l->values.nodes;
    expander e = {l->contexts,       a, r->err, read_member_whole, count_drop,
                  announce_prefixes, r, NULL};
    item_list items = {0};
    trivet_status status = jsonld_expand(&e, active, l->property, value, &items);
    const json_node *fault = e.fault;
    if (status == TRIVET_OK) {
        /* A document that has nothing but @graph holds the default graph. */
        const jsonld_item *only = is_document && items.first == items.last ? items.first : NULL;
        if (only && item_is_graph(only) && only->keywords == AT_BIT(GRAPH))
            items = only->graph;
        status = jsonld_make_quads(&r->quads, items, l->place);
        r->error_is_final = status != TRIVET_OK;
        fault = r->quads.fault ? r->quads.fault : value;
    }
    if (status == TRIVET_OK && a->failed)
        status = out_of_memory(a->budget, r->err);
    if (status != TRIVET_OK && status != TRIVET_DONE && !r->err->line &&
        status != TRIVET_CANCELLED && status != TRIVET_TIMEOUT)
        json_values_locate(&l->values, fault->at, r->err);
    return status;
}

/* A value with an error gives no quads, so it can be skipped if its end is known. */
static trivet_status
read_value(jsonld_reader *r, level *l, bool is_document, size_t size)
{
    const json_node *value;
    bool is_past;
    trivet_status status = json_values_next(&l->values, size, &value, &is_past, r->err);
    if (status == TRIVET_OK)
        status = convert(r, l, value, is_document);
    r->error_is_final |= !is_past;
    if (status != TRIVET_SYNTAX || r->error_is_final || !r->sink->skipped)
        return status;
    trivet_error cause = *r->err;
    return r->sink->skipped(r->sink->context, &cause, r->err);
}

static trivet_status
expected(jsonld_reader *r, window *w, const char *what)
{
    r->error_is_final = true;
    if (w->at == w->end)
        return window_fail(w, w->at, r->err, TRIVET_SYNTAX,
                           "malformed JSON: the text ends where %s should be", what);
    return window_fail(w, w->at, r->err, TRIVET_SYNTAX, "malformed JSON: expected %s", what);
}

static trivet_status
read_elements(jsonld_reader *r, level *l)
{
    window *w = &l->values.w;
    char next;
    w->at++;
    TRY(json_values_peek(&l->values, &next, r->err));
    for (bool has_more = next != ']'; has_more;) {
        if (!next || next == ']' || next == ',')
            return expected(r, w, "a value");
        TRY(read_value(r, l, false, 0));
        TRY(json_values_peek(&l->values, &next, r->err));
        if (next != ',' && next != ']')
            return expected(r, w, "',' or ']'");
        if ((has_more = next == ',')) {
            w->at++;
            TRY(json_values_peek(&l->values, &next, r->err));
        }
    }
    w->at++;
    return TRIVET_OK;
}

static trivet_status
read_deferred(void *context, const jsonld_item *deferred, const item_place *place)
{
    jsonld_reader *r = context;
    level *outer = r->current;
    /* It has a cache of its own, which can be cleared while the contexts around it are in use. */
    context_cache contexts = {.budget.parent = r->session->budget,
                              .remote = outer->contexts->remote,
                              .document_base = outer->contexts->document_base};
    level inner = {
        .contexts = &contexts, deferred->deferred.context, deferred->deferred.property, place};
    r->current = &inner;
    trivet_status status =
        json_values_open_member(&inner.values, &outer->values, deferred->source, r->err);
    if (status == TRIVET_OK)
        status =
            *inner.values.w.at == '[' ? read_elements(r, &inner) : read_value(r, &inner, false, 0);
    json_values_close(&inner.values);
    context_cache_clear(&contexts);
    r->announced = NULL;
    r->current = outer;
    r->quads.arena = &outer->values.nodes;
    return status;
}

/* `size` is 0 unless it was measured. */
static trivet_status
read_document(jsonld_reader *r, level *l, char first, size_t size)
{
    if (first == '{' || size)
        return read_value(r, l, first == '{', size);
    return first == '[' ? read_elements(r, l)
                        : expected(r, &l->values.w, "'{' or '[', which start a JSON-LD document");
}

/* The scripts of a page share their blank-node labels. */
static trivet_status
read_scripts(jsonld_reader *r, level *l)
{
    for (char next = 0;;) {
        bool starts_script = next == SCRIPT_SEPARATOR;
        size_t size = 0;
        TRY(json_values_peek(&l->values, &next, r->err));
        if (!next)
            return TRIVET_OK;
        if (next == SCRIPT_SEPARATOR) {
            l->values.w.at++;
            continue;
        }
        if (starts_script)
            TRY(json_values_measure_script(&l->values, &size, r->err));
        TRY(read_document(r, l, next, size));
    }
}

static trivet_status
read_documents(jsonld_reader *r, level *l)
{
    window *w = &l->values.w;
    uint64_t measured_line = 0;
    for (size_t size = 0;; r->quads.document++) {
        char next;
        TRY(json_values_peek(&l->values, &next, r->err));
        if (!next)
            return TRIVET_OK;
        if (next == SCRIPT_SEPARATOR && !r->quads.document)
            return read_scripts(r, l);
        window_column(w, w->at); /* Brings w->line up to date. */
        if (r->sink->skipped && measured_line != w->line)
            TRY(json_values_measure_line(&l->values, size, &size, r->err));
        measured_line = w->line;
        TRY(read_document(r, l, next, size));
    }
}

static trivet_status
parse_in_session(const document *source, const reader_options *options, const reader_sink *sink,
                 jsonld_session *session, trivet_error *err)
{
    level top = {.property.place = UNDER_GRAPH, .place = &(item_place){.is_in_graph = true}};
    jsonld_reader r = {source, sink, session, err, .current = &top};
    span base = source->base ? span_of(source->base) : (span){0};
    if (!(top.contexts = jsonld_session_take_cache(session, base)))
        return out_of_memory(session->budget, err);
    trivet_status status = json_values_open(&top.values, source, options, err);
    r.quads = (quad_maker){sink,          options,    top.values.w.scan, err,
                           read_deferred, count_drop, .context = &r};
    if (status == TRIVET_OK)
        status = read_documents(&r, &top);
    json_values_close(&top.values);
    if (status != TRIVET_OK)
        context_cache_clear(top.contexts);
    jsonld_session_return_cache(session, top.contexts);
    return status;
}

trivet_status
jsonld_parse(const document *source, const reader_options *options, const reader_sink *sink,
             trivet_error *err)
{
    if (options->jsonld)
        return parse_in_session(source, options, sink, options->jsonld, err);
    jsonld_session own;
    jsonld_session_init(&own, NULL, options->budget, options->watch);
    trivet_status status = parse_in_session(source, options, sink, &own, err);
    jsonld_session_free(&own);
    return status;
}
