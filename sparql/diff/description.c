#include "sparql/diff/description.h"

#include "store/quads/quad.h"

void
write_node_variable(const void *context, uint32_t node, buffer *out)
{
    (void)context;
    buffer_printf(out, "?b%u", node);
}

const node_writer node_variables = {write_node_variable, NULL};

static bool
same_place(store_place a, store_place b)
{
    return a.place.position == b.place.position && a.place.depth == b.place.depth &&
           a.in_named_graph == b.in_named_graph;
}

static store_place
place_of(span shape, unsigned hole)
{
    hole_place places[HOLES_MAX];
    shape_places(shape, places);
    return (store_place){places[hole], shape_split(shape).graph.size > 0};
}

void
describer_note_shape(describer *d, span shape, unsigned hole_count)
{
    for (unsigned hole = 0; hole < hole_count; hole++) {
        store_place place = place_of(shape, hole);
        size_t i = 0;
        while (i < d->place_count && !same_place(d->places[i], place))
            i++;
        d->places[i] = place;
        d->place_count += i == d->place_count;
    }
}

/* Writes that the quad's parts, down to the place's depth, are the variables of put_any_quad. */
static void
put_comparison(const describer *d, const mention *m, hole_place place, buffer *out)
{
    shape_parts parts = shape_split(quad_shape(d->graph, m->quad));
    const uint32_t *nodes = quad_nodes(d->graph, m->quad), *own = nodes + m->hole;
    const char *joint = "";
    for (unsigned depth = 0; depth <= place.depth; depth++) {
        span texts[] = {parts.subject, parts.predicate, parts.object, parts.graph};
        for (unsigned i = 0; i < (depth == place.depth ? QUAD_WIDTH : OBJECT); i++) {
            if (is_hole(texts[i]) && nodes == own) {
                nodes++;
            } else if (i < GRAPH || (texts[i].size && d->is_whole_store)) {
                buffer_printf(out, "%ssameTerm(?%c%.0u, ", joint, "spog"[i],
                              i < OBJECT ? depth : 0);
                nodes = shape_fill(texts[i], nodes, node_variables, out);
                buffer_put(out, ')');
                joint = " && ";
            }
        }
        if (depth < place.depth) {
            span graph = parts.graph, inner = parts.object;
            parts =
                shape_split((span){inner.data + strlen("<<( "), inner.size - strlen("<<(  )>>")});
            parts.graph = graph;
        }
    }
}

/* Writes a pattern for every quad that has the node in this place. */
static void
put_any_quad(const describer *d, uint32_t node, store_place at, buffer *out)
{
    if (at.in_named_graph) {
        buffer_puts(out, "GRAPH ");
        if (at.place.position == 'g')
            write_node_variable(NULL, node, out);
        else if (d->is_whole_store)
            buffer_puts(out, "?g");
        else
            buffer_put_span(out, shape_split(quad_shape(d->graph, 0)).graph);
        buffer_puts(out, " { ");
    }
    for (unsigned depth = 0; depth <= at.place.depth; depth++) {
        buffer_puts(out, depth ? "<<( " : "");
        if (depth == at.place.depth && at.place.position == 's')
            write_node_variable(NULL, node, out);
        else
            buffer_printf(out, "?s%.0u", depth);
        buffer_printf(out, " ?p%.0u ", depth);
    }
    if (at.place.position == 'o')
        write_node_variable(NULL, node, out);
    else
        buffer_puts(out, "?o");
    for (unsigned depth = 0; depth < at.place.depth; depth++)
        buffer_puts(out, " )>>");
    buffer_puts(out, at.in_named_graph ? " }" : "");
}

void
describer_rule_out_other_quads(const describer *d, uint32_t node, buffer *out)
{
    const blank_graph *g = d->graph;
    FOR_EACH (at, d->places, d->place_count) {
        buffer_puts(out, at > d->places ? "\n" : "");
        buffer_puts(out, "    FILTER NOT EXISTS { ");
        put_any_quad(d, node, *at, out);
        bool has_any = false;
        for (const mention *m = mentions_begin(g, node); m < mentions_end(g, node); m++) {
            if (!same_place(place_of(quad_shape(g, m->quad), m->hole), *at))
                continue;
            buffer_puts(out, "\n        FILTER(!(");
            put_comparison(d, m, at->place, out);
            buffer_puts(out, "))");
            has_any = true;
        }
        buffer_puts(out, has_any ? "\n    }" : " }");
    }
}

/* The kind is a hash of the node's shapes, however often it has each. */
uint64_t
describer_kind_of(const describer *d, uint32_t node)
{
    const blank_graph *g = d->graph;
    uint64_t least = UINT64_MAX, all = 0;
    for (const mention *m = mentions_begin(g, node); m < mentions_end(g, node); m++) {
        least = MIN(least, mention_hash(g, m));
        all |= mention_hash(g, m);
    }
    return hash_word(hash_word(0, least), all);
}
