#include "tests/differential/model.h"

#include "base/hash.h"

bool
model_has_graph(const model *m, atom graph)
{
    for (size_t i = 0; i < m->graph_count; i++)
        if (m->graphs[i] == graph)
            return true;
    return !graph;
}

void
model_create_graph(model *m, atom graph)
{
    if (model_has_graph(m, graph))
        return;
    if (m->graph_count == MODEL_MAX_GRAPHS)
        m->overflowed = true;
    else
        m->graphs[m->graph_count++] = graph;
}

void
model_clear_graph(model *m, atom graph, bool drop)
{
    for (size_t i = m->count; i-- > 0;)
        if (m->facts[i].at[GRAPH] == graph)
            m->facts[i] = m->facts[--m->count];
    for (size_t i = m->graph_count; drop && i-- > 0;)
        if (m->graphs[i] == graph)
            m->graphs[i] = m->graphs[--m->graph_count];
}

static size_t
position_of(const model *m, fact f)
{
    size_t i = 0;
    while (i < m->count && memcmp(&m->facts[i], &f, sizeof f) != 0)
        i++;
    return i;
}

void
model_insert(model *m, fact f)
{
    model_create_graph(m, f.at[GRAPH]);
    if (position_of(m, f) < m->count)
        return;
    if (m->count == (m->large ? MODEL_MAX_FACTS : MODEL_SMALL))
        m->overflowed = true;
    else
        m->facts[m->count++] = f;
}

void
model_delete(model *m, fact f)
{
    size_t i = position_of(m, f);
    if (i < m->count)
        m->facts[i] = m->facts[--m->count];
}

static bool
is_new(atom a, uint64_t first_fresh)
{
    return atom_term(a)->kind == TRIVET_BLANK &&
           (atom_is_fresh(a) || atom_blank_number(a) >= first_fresh);
}

/* A hash of an atom. That of a new blank node comes from the facts within `reach` steps of it. */
static uint64_t
colour(const model *m, atom a, uint64_t first_fresh, unsigned reach)
{
    if (!is_new(a, first_fresh))
        return hash_word(1, a);
    uint64_t sum = 0;
    for (size_t i = 0; reach && i < m->count; i++) {
        const atom *at = m->facts[i].at;
        if (at[SUBJECT] != a && at[OBJECT] != a)
            continue;
        uint64_t hash = 0;
        for (int j = 0; j < QUAD_WIDTH; j++)
            hash = hash_word(hash, at[j] == a ? 1 : colour(m, at[j], first_fresh, reach - 1));
        sum += hash;
    }
    return sum;
}

static uint64_t
fingerprint(const model *m, uint64_t first_fresh)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < m->count; i++) {
        uint64_t hash = 0;
        for (int j = 0; j < QUAD_WIDTH; j++)
            hash = hash_word(hash, colour(m, m->facts[i].at[j], first_fresh, 2));
        sum += hash;
    }
    for (size_t i = 0; i < m->graph_count; i++)
        sum += hash_word(2, m->graphs[i]);
    return sum;
}

bool
model_matches(const model *expected, const model *actual, uint64_t first_fresh)
{
    return !actual->overflowed && expected->count == actual->count &&
           fingerprint(expected, first_fresh) == fingerprint(actual, first_fresh);
}

static void
print_triples(buffer *out, const model *m, atom graph)
{
    for (size_t i = 0; i < m->count; i++) {
        if (m->facts[i].at[GRAPH] != graph)
            continue;
        buffer_puts(out, graph ? "    " : "  ");
        for (int j = SUBJECT; j <= OBJECT; j++) {
            atom_print(out, m->facts[i].at[j]);
            buffer_put(out, ' ');
        }
        buffer_puts(out, ".\n");
    }
}

void
model_print(buffer *out, const model *m)
{
    print_triples(out, m, ATOM_NONE);
    for (size_t i = 0; i < m->graph_count; i++) {
        buffer_puts(out, "  ");
        atom_print(out, m->graphs[i]);
        buffer_puts(out, " {\n");
        print_triples(out, m, m->graphs[i]);
        buffer_puts(out, "  }\n");
    }
}
