#include "rdf/jsonld/framer.h"

#include "rdf/jsonld/node_map.h"
#include "rdf/language_tag.h"

enum { STEPS_PER_CHECK = 4096 };

struct framer {
    const frame *frame;
    const watch *watch;
    /* The graph that is framed, and the named ones. A quad may be in both, so they are kept apart,
     * or its blank nodes would seem to be used twice and could not form lists. */
    node_source outer, named;
    node_map map;
    size_t next;           /* The next outer node to try. */
    uint64_t outer_number; /* Of the outer node being made. Each embeds the others anew. */
    bool counts_uses;      /* The output is made only to count the uses of blank nodes. */
    unsigned depth;
    uint64_t steps;
    arena *arena; /* For the output, while that is being made. */
    trivet_error *err;
    trivet_status status; /* A failure makes every test fail, so that matching needs no status. */
};

framer *
framer_new(const frame *given, budget *b, const watch *w)
{
    framer *f = mem_alloc(b, sizeof *f);
    if (!f)
        return NULL;
    *f = (framer){given, w, .status = TRIVET_OK};
    node_source_init(&f->outer, b, w);
    node_source_init(&f->named, b, w);
    return f;
}

void
framer_free(framer *f)
{
    if (!f)
        return;
    node_map_free(&f->map);
    node_source_free(&f->outer);
    node_source_free(&f->named);
    mem_free(f);
}

trivet_status
framer_add_empty_graph(framer *f, const term *name, trivet_error *err)
{
    return node_source_add_empty_graph(&f->named, name, err);
}

trivet_status
framer_add(framer *f, const term *subject, const term *predicate, const term *object,
           const term *graph, trivet_error *err)
{
    bool is_named = graph->kind != TRIVET_UNBOUND;
    if (!is_named || !f->frame->frames_default_graph)
        TRY(node_source_add(&f->outer, subject, predicate, object, &(term){0}, err));
    if (!is_named)
        return TRIVET_OK;
    /* A graph's name is a node, even if the frame does not look inside. */
    return f->frame->enters_graphs
               ? node_source_add(&f->named, subject, predicate, object, graph, err)
               : framer_add_empty_graph(f, graph, err);
}

static bool
may_go_on(framer *f)
{
    if (f->status == TRIVET_OK && f->arena && f->arena->failed)
        f->status = out_of_memory(f->arena->budget, f->err);
    if (f->status == TRIVET_OK && ++f->steps % STEPS_PER_CHECK == 0)
        f->status = watch_check(f->watch, f->err);
    return f->status == TRIVET_OK;
}

/* Matching (section 4.2) */

static bool
allows(const frame_choices *choices, span text, bool (*equal)(span, span))
{
    for (size_t i = 0; i < choices->count; i++)
        if (equal(choices->texts[i], text))
            return true;
    return choices->is_wildcard;
}

/* For a datatype or a language, which a value may lack. */
static bool
allows_optional(const frame_choices *choices, span text, bool (*equal)(span, span))
{
    return text.size ? allows(choices, text, equal) : !choices->count && !choices->is_wildcard;
}

static bool
is_for_values(const frame_pattern *p)
{
    return p->values.is_stated || p->languages.is_stated;
}

/* Whether a value is kept under the pattern. */
static bool
value_matches(const frame_pattern *p, const term *value)
{
    if (!is_for_values(p) && !p->types.is_stated)
        return true;
    return (!p->values.is_stated || allows(&p->values, value->text, span_equal)) &&
           allows_optional(&p->types, value->datatype, span_equal) &&
           allows_optional(&p->languages, language_without_direction(value->language),
                           span_equal_ignoring_case);
}

static bool
is_wildcard(const frame_pattern *p)
{
    return !is_for_values(p) && !p->ids.is_stated && !p->types.is_stated && !p->properties;
}

static const jsonld_property *
find_property(const jsonld_item *node, span iri)
{
    const jsonld_property *p = node->properties;
    while (p && (p->is_reverse || !span_equal(p->iri, iri)))
        p = p->next;
    return p;
}

static bool node_matches(framer *f, const mapped_node *node, const frame_pattern *p);

static bool
any_matches(framer *f, size_t graph, item_list items, const frame_pattern *p)
{
    for (const jsonld_item *item = items.first; item && may_go_on(f); item = item->next) {
        bool matches;
        if (item->kind == ITEM_IS_LIST)
            matches = p->list
                          ? is_wildcard(p->list) || any_matches(f, graph, item->members, p->list)
                          : is_wildcard(p);
        else if (item->kind == ITEM_IS_VALUE)
            matches = !p->ids.is_stated && !p->properties && value_matches(p, &item->value);
        else
            matches =
                !is_for_values(p) && node_matches(f, node_map_find(&f->map, graph, item->id), p);
        if (matches && (!p->list || item->kind == ITEM_IS_LIST))
            return true;
    }
    return false;
}

static bool
types_match(const jsonld_item *node, const frame_pattern *p)
{
    for (const jsonld_item *type = node->types.first; type; type = type->next)
        if (allows(&p->types, type->id, span_equal))
            return true;
    return p->default_type.data || (!node->types.first && !p->types.count && !p->types.is_wildcard);
}

/* A stated @id decides alone, and else named types do, unless the pattern requires all. */
static bool
node_matches(framer *f, const mapped_node *node, const frame_pattern *p)
{
    if (p->ids.count && !allows(&p->ids, node->item->id, span_equal))
        return false;
    if (p->ids.is_stated && !p->requires_all)
        return true;
    bool has_type = p->types.is_stated && types_match(node->item, p);
    if (p->types.is_stated && !has_type && (p->requires_all || !p->types.is_wildcard))
        return false;
    if (has_type && !p->requires_all && (p->types.count || p->default_type.data))
        return true;

    bool asks = p->types.is_stated, matches_some = has_type || p->ids.is_stated;
    for (const frame_property *wanted = p->properties; wanted; wanted = wanted->next) {
        if (wanted->is_reverse)
            continue;
        const jsonld_property *found = find_property(node->item, wanted->iri);
        asks = true;
        if (!found && wanted->pattern && wanted->pattern->has_default)
            continue;
        bool matches = wanted->pattern
                           ? found && any_matches(f, node->graph, found->values, wanted->pattern)
                           : !found;
        if (!matches && (p->requires_all || !wanted->pattern))
            return false;
        matches_some |= matches;
    }
    return matches_some || !asks;
}

/* Embedding. Running out of memory is left in the arena, where may_go_on notices it. */

static void frame_node(framer *f, mapped_node *node, const frame_pattern *p, bool is_embedded,
                       item_list *out);

static void
add_copy(framer *f, const jsonld_item *item, item_list *out)
{
    jsonld_item *copy = arena_copy(f->arena, item, sizeof *copy);
    if (copy)
        item_list_add(out, copy);
}

/* A blank node that the output names only once needs no label. */
static jsonld_item *
add_reference(framer *f, span id, item_list *out)
{
    jsonld_item *item = item_new_reference(f->arena, id, out);
    mapped_node *blank = is_blank_identifier(id) ? node_map_find(&f->map, 0, id) : NULL;
    if (blank && f->counts_uses)
        blank->uses++;
    else if (blank && item && blank->uses == 1)
        item->keywords &= ~AT_BIT(ID);
    return item;
}

static void
frame_values(framer *f, size_t graph, item_list values, const frame_pattern *p,
             const frame_pattern *inherited, bool in_list, item_list *out)
{
    for (const jsonld_item *item = values.first; item && may_go_on(f); item = item->next) {
        if (item->kind == ITEM_IS_NODE) {
            frame_node(f, node_map_find(&f->map, graph, item->id), p, true, out);
        } else if (item->kind == ITEM_IS_LIST) {
            jsonld_item *list = item_new(f->arena, ITEM_IS_LIST, out);
            f->depth++;
            if (list)
                frame_values(f, graph, item->members, p->list ? p->list : inherited, inherited,
                             true, &list->members);
            f->depth--;
        } else if (in_list || value_matches(p, &item->value)) {
            add_copy(f, item, out);
        }
    }
}

static void
add_values(framer *f, jsonld_item *output, span iri, bool is_reverse, item_list values)
{
    jsonld_property *added =
        values.first ? item_add_property(f->arena, output, iri, is_reverse) : NULL;
    if (added)
        added->values = values;
}

static const frame_property *
find_wanted(const frame_pattern *p, span iri)
{
    const frame_property *wanted = p->properties;
    while (wanted && (wanted->is_reverse || !span_equal(wanted->iri, iri)))
        wanted = wanted->next;
    return wanted;
}

static void
frame_properties(framer *f, const mapped_node *node, const frame_pattern *p, jsonld_item *output)
{
    const frame_pattern inherited = {p->embed, p->is_explicit, .requires_all = p->requires_all};
    for (const jsonld_property *own = node->item->properties; own; own = own->next) {
        const frame_property *wanted = find_wanted(p, own->iri);
        item_list values = {0};
        if (wanted ? wanted->pattern != NULL : !p->is_explicit)
            frame_values(f, node->graph, own->values, wanted ? wanted->pattern : &inherited,
                         &inherited, false, &values);
        add_values(f, output, own->iri, false, values);
    }
}

static void
add_defaults_and_reverse(framer *f, const mapped_node *node, const frame_pattern *p,
                         jsonld_item *output)
{
    for (const frame_property *wanted = p->properties; wanted; wanted = wanted->next) {
        const frame_pattern *inner = wanted->pattern;
        item_list values = {0};
        if (wanted->is_reverse) {
            for (const node_referrer *r = node->referrers; r && inner && may_go_on(f); r = r->next)
                if (span_equal(r->predicate, wanted->iri))
                    frame_node(f, r->subject, inner, true, &values);
        } else if (!find_property(output, wanted->iri) && !(inner && inner->omits_default)) {
            for (const jsonld_item *item = inner ? inner->defaults.first : NULL; item;
                 item = item->next)
                add_copy(f, item, &values);
            if (!values.first)
                item_new(f->arena, ITEM_IS_VALUE, &values);
        }
        add_values(f, output, wanted->iri, wanted->is_reverse, values);
    }
}

static void
frame_graph(framer *f, size_t graph, const frame_pattern *p, item_list *out)
{
    const node_map *map = &f->map;
    for (size_t i = map->graph_starts[graph]; i < map->graph_starts[graph + 1] && may_go_on(f); i++)
        frame_node(f, map->sorted[i], p, false, out);
}

static void
fill_node(framer *f, mapped_node *node, const frame_pattern *p, bool is_embedded,
          jsonld_item *output)
{
    size_t graph = node_map_graph(&f->map, node->item->id);
    if (graph && (p->graph || node->graph || f->frame->frames_default_graph))
        frame_graph(f, graph, p->graph ? p->graph : &frame_wildcard, &output->graph);
    if (p->included && is_embedded)
        frame_node(f, node, p->included, false, &output->included);
    else if (p->included)
        frame_graph(f, node->graph, p->included, &output->included);

    for (const jsonld_item *type = node->item->types.first; type; type = type->next)
        add_reference(f, type->id, &output->types);
    if (!output->types.first && p->default_type.data)
        item_new_reference(f->arena, p->default_type, &output->types);
    frame_properties(f, node, p, output);
    add_defaults_and_reverse(f, node, p, output);
    output->keywords |= (output->types.first ? AT_BIT(TYPE) : 0) |
                        (output->graph.first ? AT_BIT(GRAPH) : 0) |
                        (output->included.first ? AT_BIT(INCLUDED) : 0);
}

static void
frame_node(framer *f, mapped_node *node, const frame_pattern *p, bool is_embedded, item_list *out)
{
    bool was_embedded = node->embedded_in == f->outer_number;
    if ((was_embedded && !is_embedded) || !node_matches(f, node, p))
        return;
    jsonld_item *output = add_reference(f, node->item->id, out);
    bool stays_reference =
        p->embed == EMBED_NEVER || node->is_open || (p->embed == EMBED_ONCE && was_embedded);
    if (!output || (is_embedded && stays_reference))
        return;
    if (f->depth >= FRAME_MAX_DEPTH) {
        f->status =
            error_set(f->err, TRIVET_LIMIT,
                      "the frame embeds nodes more than %d deep; use \"@embed\": \"@never\" "
                      "or \"@explicit\": true where the nesting should end",
                      FRAME_MAX_DEPTH);
        return;
    }
    node->embedded_in = f->outer_number;
    node->is_open = true;
    f->depth++;
    fill_node(f, node, p, is_embedded, output);
    f->depth--;
    node->is_open = false;
}

trivet_status
framer_next(framer *f, arena *a, jsonld_item **out, trivet_error *err)
{
    item_list made = {0};
    f->arena = a;
    f->err = err;
    while (!made.first && f->next < f->map.graph_starts[1] && may_go_on(f)) {
        f->outer_number++;
        frame_node(f, f->map.sorted[f->next++], f->frame->root, false, &made);
    }
    *out = made.first;
    return !may_go_on(f) ? f->status : made.first ? TRIVET_OK : TRIVET_DONE;
}

static trivet_status
count_uses(framer *f, trivet_error *err)
{
    arena scratch = {.budget = f->map.memory.budget};
    jsonld_item *unused;
    trivet_status status;
    f->counts_uses = true;
    while ((status = framer_next(f, &scratch, &unused, err)) == TRIVET_OK)
        arena_reset(&scratch);
    arena_free(&scratch);
    f->arena = NULL;
    f->counts_uses = false;
    f->next = 0;
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

trivet_status
framer_finish(framer *f, size_t *matches, trivet_error *err)
{
    TRY(node_source_finish(&f->outer, err));
    TRY(node_source_finish(&f->named, err));
    TRY(node_map_fill(&f->map, &f->outer, &f->named, f->frame->has_reverse, f->watch, err));
    f->err = err;
    *matches = 0;
    for (size_t i = 0; i < f->map.graph_starts[1] && may_go_on(f); i++)
        *matches += node_matches(f, f->map.sorted[i], f->frame->root);
    TRY(f->status);
    return f->outer.blanks.count || f->named.blanks.count ? count_uses(f, err) : TRIVET_OK;
}
