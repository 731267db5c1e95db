#include "rdf/term.h"

#include "base/hash.h"

uint64_t
term_hash(const term *t)
{
    uint64_t seed = t->kind;
    if (t->datatype.size)
        seed = hash_bytes(t->datatype.data, t->datatype.size, seed);
    for (size_t i = 0; i < t->language.size; i++)
        seed = hash_word(seed, (unsigned char)ascii_lower(t->language.data[i]));
    return hash_bytes(t->text.data, t->text.size, seed);
}

term *
term_copy(arena *a, const term *t)
{
    term *copy = arena_new(a, term);
    if (!copy)
        return NULL;
    copy->kind = t->kind;
    copy->text = arena_span(a, t->text);
    if (t->datatype.size && !(copy->datatype = arena_span(a, t->datatype)).data)
        return NULL;
    if (t->language.size && !(copy->language = arena_span(a, t->language)).data)
        return NULL;
    return copy->text.data ? copy : NULL;
}
