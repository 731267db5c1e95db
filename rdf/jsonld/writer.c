#include "rdf/jsonld/writer.h"

#include "base/escape.h"
#include "rdf/iri.h"
#include "rdf/jsonld/compact.h"
#include "rdf/jsonld/framer.h"
#include "rdf/jsonld/node_source.h"
#include "rdf/jsonld/prefix_context.h"
#include "rdf/write_term.h"

enum { PART_SIZE = 64 << 10 };

struct jsonld_writer {
    jsonld_writer_options options;
    arena memory, scratch;
    remote_contexts remote;
    context_cache contexts;
    const json_node *local; /* The document's @context. NULL until the prefixes have made one. */
    const jsonld_context *active;
    prefix_context prefixes;
    frame frame;

    framer *framer; /* If there is a frame, this takes the quads in the place of `source`. */
    node_source source;
    compactor compactor;
    bool has_begun;
    bool has_array;                      /* The nodes are in an array, as there are several. */
    const jsonld_context *graph_context; /* Of the named graph that is open, or NULL. */
};

void
jsonld_writer_free(jsonld_writer *w)
{
    if (!w)
        return;
    compactor_free(&w->compactor);
    framer_free(w->framer);
    node_source_free(&w->source);
    context_cache_clear(&w->contexts);
    remote_contexts_free(&w->remote);
    arena_free(&w->scratch);
    arena_free(&w->memory);
    mem_free(w);
}

/* The context */

static void
note_term(jsonld_writer *w, const term *t)
{
    if (!w->local && (t->kind == TRIVET_IRI || t->datatype.size))
        prefix_context_note(&w->prefixes, t->kind == TRIVET_IRI ? t->text : t->datatype);
}

static trivet_status
read_given(jsonld_writer *w, const char *role, const char *given, remote_context *out,
           trivet_error *err)
{
    span kept = arena_span(&w->memory, span_of(given));
    if (!kept.data)
        return out_of_memory(w->memory.budget, err);
    TRY(context_read_given(&w->contexts, role, kept, out, err));
    w->contexts.document_base = out->location;
    return TRIVET_OK;
}

/* A context on the web is named by its URL. Any other is copied, as readers could not fetch it. */
static trivet_status
read_context(jsonld_writer *w, const char *given, trivet_error *err)
{
    remote_context document;
    TRY(read_given(w, "context", given, &document, err));
    const json_node *inner = json_member(document.root, SPAN("@context"));
    w->local = inner ? inner : document.root;
    if (document.location.size && !iri_is_file(document.location)) {
        buffer url = {.budget = w->memory.budget};
        iri_mask_credentials(&url, span_of(given), "");
        json_node named = {JSON_IS_STRING, .text = arena_span(&w->memory, buffer_span(&url))};
        w->local = arena_copy(&w->memory, &named, sizeof named);
        w->memory.failed |= url.failed;
        buffer_free(&url);
    }
    return w->memory.failed ? out_of_memory(w->memory.budget, err) : TRIVET_OK;
}

static void
report_frame_key(void *context, drop_reason reason, span key)
{
    const jsonld_writer_options *options = context;
    if ((reason != DROPPED_KEY && reason != DROPPED_PATTERN) || !options->on_dropped)
        return;
    buffer shown = {0};
    trivet_error what;
    escape_terminal(&shown, key);
    error_describe(&what, TRIVET_INVALID, "the frame's key \"%.*s\" %s",
                   SPAN_ARGS(buffer_span(&shown)),
                   reason == DROPPED_KEY ? "is ignored, as the context gives it no IRI"
                                         : "has several patterns, of which only the first counts; "
                                           "list alternatives under @id, @type or @value");
    buffer_free(&shown);
    options->on_dropped(options->on_dropped_context, &what);
}

/* A frame without a context is read with the given one, or else with all the prefixes. */
static trivet_status
read_frame(jsonld_writer *w, const char *given, trivet_error *err)
{
    remote_context document;
    TRY(read_given(w, "frame", given, &document, err));
    const json_node *own = json_member(document.root, SPAN("@context")), *around = w->local;
    const jsonld_context *active = &jsonld_empty_context;
    if (!own && !around)
        TRY(prefix_context_make(&w->prefixes, false, &around, err));
    if (around)
        TRY(context_apply(&w->contexts, active, around, &active, err));
    w->local = w->local ? w->local : own;
    expander e = {&w->contexts, &w->memory, err, .drop = report_frame_key, .context = &w->options};
    TRY(frame_read(&e, active, document.root, &w->frame));
    w->framer = framer_new(&w->frame, w->options.budget, w->options.watch);
    return w->framer ? TRIVET_OK : out_of_memory(w->options.budget, err);
}

static trivet_status
blame(const char *source, trivet_status status, trivet_error *err)
{
    if (status == TRIVET_SYNTAX)
        error_describe(err, status, "in the %s: %s", source, err->message);
    return status;
}

trivet_status
jsonld_writer_open(const jsonld_writer_options *options, jsonld_writer **out, trivet_error *err)
{
    static const json_node no_context = {JSON_IS_OBJECT, .text = {"{}", 2}};
    budget *b = options->budget;
    const trivet_jsonld_layout *layout = &options->layout;
    jsonld_writer *w = *out = mem_calloc(b, 1, sizeof *w);
    if (!w)
        return out_of_memory(b, err);
    w->options = *options;
    w->memory.budget = w->scratch.budget = w->contexts.budget.parent = b;
    remote_contexts_init(w->contexts.remote = &w->remote, options->fetcher, b, options->watch);
    node_source_init(&w->source, b, options->watch);
    w->compactor = (compactor){&w->contexts,
                               &w->scratch,
                               {.spaced = true, .indented = true},
                               layout->native_types,
                               .expanded = layout->expanded};
    TRY(prefix_context_init(&w->prefixes, options->prefixes, &w->memory, err));
    if (layout->context)
        TRY(blame("context", read_context(w, layout->context, err), err));
    if (layout->frame)
        TRY(blame("frame", read_frame(w, layout->frame, err), err));
    if (layout->expanded)
        w->local = &no_context;
    if (!w->local)
        return TRIVET_OK;
    return blame("context",
                 context_apply(&w->contexts, &jsonld_empty_context, w->local, &w->active, err),
                 err);
}

/* Adding */

static trivet_status
refuse_triple_term(const term *triple, trivet_error *err)
{
    buffer text = {0};
    write_ntriples_term(&text, triple);
    error_describe(err, TRIVET_UNSUPPORTED,
                   "JSON-LD cannot hold a triple term, such as %.*s; choose turtle, trig, ntriples "
                   "or nquads",
                   SPAN_ARGS(buffer_span(&text)));
    buffer_free(&text);
    return TRIVET_UNSUPPORTED;
}

trivet_status
jsonld_writer_add(jsonld_writer *w, const term *subject, const term *predicate, const term *object,
                  const term *graph, trivet_error *err)
{
    if (object->kind == TRIVET_TRIPLE)
        return refuse_triple_term(object, err);
    note_term(w, subject);
    if (!span_equal(predicate->text, SPAN(RDF_NS "type")))
        note_term(w, predicate);
    note_term(w, object);
    note_term(w, graph);
    if (w->framer)
        return framer_add(w->framer, subject, predicate, object, graph, err);
    return node_source_add(&w->source, subject, predicate, object, graph, err);
}

trivet_status
jsonld_writer_add_empty_graph(jsonld_writer *w, const term *name, trivet_error *err)
{
    note_term(w, name);
    return w->framer ? framer_add_empty_graph(w->framer, name, err)
                     : node_source_add_empty_graph(&w->source, name, err);
}

/* Writing */

static trivet_status
write_head(jsonld_writer *w, trivet_error *err)
{
    json_output *j = &w->compactor.json;
    if (!w->local) {
        TRY(prefix_context_make(&w->prefixes, true, &w->local, err));
        TRY(context_apply(&w->contexts, &jsonld_empty_context, w->local, &w->active, err));
    }
    size_t matches = 0;
    TRY(w->framer ? framer_finish(w->framer, &matches, err) : node_source_finish(&w->source, err));
    w->has_array = matches > 1 || w->source.outer_nodes > 1 || w->compactor.expanded;
    if (!w->compactor.expanded) {
        json_begin_object(j, NULL);
        if (w->local->first || w->local->kind == JSON_IS_STRING) {
            json_put_name(j, SPAN("@context"));
            json_put_tree(j, w->local);
        }
        span graph;
        TRY(compact_keyword(&w->compactor, w->active, AT_GRAPH, &graph, err));
        if (w->has_array)
            json_put_name(j, graph);
    }
    if (w->has_array)
        json_begin_array(j, NULL);
    if (w->has_array && w->active->previous)
        w->active = w->active->previous;
    return TRIVET_OK;
}

static void
close_graph(jsonld_writer *w)
{
    if (!w->graph_context)
        return;
    json_end_array(&w->compactor.json);
    if (w->has_array)
        json_end_object(&w->compactor.json);
    w->graph_context = NULL;
}

static trivet_status
write_node(jsonld_writer *w, trivet_error *err)
{
    jsonld_item *node;
    bool is_in_graph = false;
    arena_reset(&w->scratch);
    TRY(w->framer ? framer_next(w->framer, &w->scratch, &node, err)
                  : node_source_next(&w->source, &w->scratch, &node, &is_in_graph, err));
    if (!is_in_graph)
        close_graph(w);
    bool has_own_object = is_in_graph || w->has_array;
    if (has_own_object)
        json_begin_object(&w->compactor.json, NULL);
    const jsonld_context *inside;
    TRY(compact_node_members(&w->compactor, is_in_graph ? w->graph_context : w->active, node,
                             &inside, err));
    if (inside)
        w->graph_context = inside;
    else if (has_own_object)
        json_end_object(&w->compactor.json);
    return TRIVET_OK;
}

static void
write_foot(jsonld_writer *w)
{
    json_output *j = &w->compactor.json;
    close_graph(w);
    if (w->has_array)
        json_end_array(j);
    if (!w->compactor.expanded)
        json_end_object(j);
    buffer_put(j->out, '\n');
}

trivet_status
jsonld_writer_write(jsonld_writer *w, buffer *out, trivet_error *err)
{
    w->compactor.json.out = out;
    trivet_status status = w->has_begun ? watch_check(w->options.watch, err) : write_head(w, err);
    w->has_begun = true;
    while (status == TRIVET_OK && out->size < PART_SIZE && !out->failed)
        status = write_node(w, err);
    if (status == TRIVET_DONE)
        write_foot(w);
    return out->failed ? buffer_status(out, err) : status;
}
