#include "sparql/update/small_document.h"

#include "loaders/grammar.h"
#include "loaders/window.h"
#include "store/catalog.h"
#include "store/dictionary/triple_terms.h"

/* The limits on prefixes are below those at which the bulk loader starts to drop them. */
enum { MOST_BYTES = 8 << 20, BUDGET_SHARE = 8, MOST_PREFIXES = 256, LONGEST_PREFIX = 256 };

typedef struct parsed_item {
    enum { ITEM_QUAD, ITEM_PREFIX, ITEM_EMPTY_GRAPH } kind;
    /* A quad's terms, a prefix's name and IRI, or a graph's name. A blank node has no text, and its
     * number in place of the size. Inside a triple term, its label is that of the id with that
     * serial number. */
    term terms[QUAD_WIDTH];
} parsed_item;

typedef struct {
    small_document *document;
    reader_options options;
    size_t most_bytes;
    trivet_error notice; /* The first. It waits until the document has proved to be small. */
} parsing;

static trivet_status
not_small(trivet_error *err)
{
    return error_set(err, TRIVET_LIMIT, "the document is not small");
}

static bool
keep_span(small_document *d, span *text)
{
    d->bytes += text->size;
    *text = text->size ? arena_span(&d->text, *text) : SPAN("");
    return text->data;
}

static bool
number_blank(small_document *d, term *t)
{
    size_t number = string_table_add(&d->labels, t->text);
    d->bytes += t->text.size;
    t->text = (span){NULL, d->earlier_blanks + number};
    return number != STRING_ABSENT;
}

typedef struct {
    small_document *document;
    char label[ID_TEXT_MAX];
} relabelling;

static trivet_status
relabel_part(void *context, term *part, trivet_error *err)
{
    relabelling *r = context;
    if (part->kind != TRIVET_BLANK)
        return TRIVET_OK;
    if (!number_blank(r->document, part))
        return out_of_memory(r->document->text.budget, err);
    *part = id_decode(id_make(TAG_BLANK, part->text.size), r->label);
    return TRIVET_OK;
}

static bool
keep_triple_term(small_document *d, term *t)
{
    buffer text = {.budget = d->text.budget};
    trivet_error ignored;
    bool kept = triple_term_map(t, relabel_part, &(relabelling){.document = d}, &text, t,
                                &ignored) == TRIVET_OK &&
                keep_span(d, &t->text);
    buffer_free(&text);
    return kept;
}

static bool
keep_term(small_document *d, term *t)
{
    if (t->kind == TRIVET_BLANK)
        return number_blank(d, t);
    if (t->kind == TRIVET_TRIPLE)
        return keep_triple_term(d, t);
    return keep_span(d, &t->text) && keep_span(d, &t->datatype) && keep_span(d, &t->language);
}

static trivet_status
add_item(const parsing *p, parsed_item item, trivet_error *err)
{
    small_document *d = p->document;
    bool kept = mem_reserve(d->text.budget, &d->items, &d->capacity, d->count + 1);
    for (unsigned at = 0; kept && at < QUAD_WIDTH; at++)
        kept = item.terms[at].kind == TRIVET_UNBOUND || keep_term(d, &item.terms[at]);
    if (!kept)
        return out_of_memory(d->text.budget, err);
    d->items[d->count++] = item;
    return (d->bytes += sizeof item) > p->most_bytes ? not_small(err) : TRIVET_OK;
}

static trivet_status
add_quad(void *p, const term terms[QUAD_WIDTH], trivet_error *err)
{
    parsed_item item = {.kind = ITEM_QUAD};
    memcpy(item.terms, terms, sizeof item.terms);
    return add_item(p, item, err);
}

static trivet_status
add_prefix(void *context, span name, span iri, trivet_error *err)
{
    const parsing *p = context;
    if (++p->document->prefix_count > MOST_PREFIXES || name.size + iri.size >= LONGEST_PREFIX)
        return not_small(err);
    return add_item(p, (parsed_item){ITEM_PREFIX, {term_iri(name), term_iri(iri)}}, err);
}

static trivet_status
add_empty_graph(void *p, span name, trivet_error *err)
{
    return add_item(p, (parsed_item){ITEM_EMPTY_GRAPH, {term_iri(name)}}, err);
}

static void
keep_notice(void *context, const trivet_error *notice)
{
    parsing *p = context;
    if (!p->notice.message[0])
        p->notice = *notice;
}

static trivet_status
parse_member(void *context, const document *member, trivet_error *err)
{
    parsing *p = context;
    small_document *d = p->document;
    d->labels.text.budget = d->text.budget;
    TRY(reader_parse(member, &p->options,
                     &(reader_sink){add_quad, add_prefix, NULL, add_empty_graph, p, keep_notice},
                     err));
    d->earlier_blanks += d->labels.count;
    string_table_free(&d->labels);
    d->labels = (string_table){0};
    return TRIVET_OK;
}

bool
small_document_parse(small_document *d, const trivet_input *input, bool triples_only,
                     const jsonld_settings *jsonld, const watch *w)
{
    budget *b = d->text.budget;
    size_t most = MIN(MOST_BYTES, budget_available(b) / BUDGET_SHARE + 1);
    jsonld_session session;
    jsonld_session_init(&session, jsonld, b, w);
    reader_options options = {b, w, triples_only, .term_limit = most, .jsonld = &session};
    parsing p = {d, reader_options_complete(&options), .most_bytes = most};
    document_visitor visitor = {.visit = parse_member, .context = &p, .budget = b, .watch = w};
    trivet_error ignored = {0};
    bool is_parsed = input_each_document(input, &visitor, &ignored) == TRIVET_OK;
    if (is_parsed)
        jsonld_session_report(&session);
    if (is_parsed && p.notice.message[0] && jsonld->on_dropped) {
        error_name_source(&p.notice, input_name(input));
        jsonld->on_dropped(jsonld->on_dropped_context, &p.notice);
    }
    jsonld_session_free(&session);
    return is_parsed;
}

typedef struct {
    dictionary *dictionary;
    term_id first_blank;
} part_storer;

static trivet_status
store_part(void *context, const term *part, term_id *out, trivet_error *err)
{
    const part_storer *s = context;
    if (part->kind != TRIVET_BLANK)
        return dictionary_intern(s->dictionary, part, out, err);
    *out = s->first_blank + id_payload(id_from_blank_label(part->text));
    return TRIVET_OK;
}

static trivet_status
store_item(const parsed_item *item, term_id first_blank, term_id graph, quad_queue *queue,
           trivet_error *err)
{
    txn *t = queue->settings->txn;
    const term *terms = item->terms;
    if (item->kind == ITEM_PREFIX)
        return catalog_add_prefix(t, terms[0].text, terms[1].text, err);
    quad q = {.at[GRAPH] = graph};
    part_storer storer = {txn_dictionary(t), first_blank};
    part_resolver resolver = {store_part, &storer, true};
    for (unsigned at = 0; at < QUAD_WIDTH && terms[at].kind != TRIVET_UNBOUND; at++) {
        if (terms[at].kind == TRIVET_BLANK)
            q.at[at] = first_blank + terms[at].text.size;
        else
            TRY(triple_terms_resolve(storer.dictionary, &terms[at], &resolver, &q.at[at], err));
    }
    return item->kind == ITEM_QUAD ? quad_queue_add(queue, q, err)
                                   : catalog_create_graph(t, q.at[0], err);
}

trivet_status
small_document_store(const small_document *d, term_id graph, quad_queue *queue, trivet_error *err)
{
    term_id blanks = dictionary_new_blanks(txn_dictionary(queue->settings->txn), d->earlier_blanks);
    for (size_t i = 0; i < d->count; i++)
        TRY(store_item(&d->items[i], blanks, graph, queue, err));
    return TRIVET_OK;
}

void
small_document_free(small_document *d)
{
    arena_free(&d->text);
    mem_free(d->items);
    string_table_free(&d->labels);
}
