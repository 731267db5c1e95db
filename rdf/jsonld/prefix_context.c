#include "rdf/jsonld/prefix_context.h"

#include "rdf/jsonld/context.h"

/* A prefix is left out if it is not used, or if an IRI such as geo:48.2,16.4 starts with it. */
enum { PREFIX_UNUSED, PREFIX_USED, PREFIX_IS_SCHEME };

trivet_status
prefix_context_init(prefix_context *c, const prefix_map *prefixes, arena *memory, trivet_error *err)
{
    *c = (prefix_context){prefixes, memory,
                          arena_array(memory, unsigned char, prefixes->names.count)};
    return c->uses ? TRIVET_OK : out_of_memory(memory->budget, err);
}

static void
put_prefix(json_output *j, span name, span iri)
{
    json_put_name(j, name);
    if (strchr(":/?#[]@", iri.data[iri.size - 1])) {
        json_put_text(j, NULL, iri);
        return;
    }
    json_begin_object(j, NULL);
    json_put_text(j, "@id", iri);
    json_put_bool(j, "@prefix", true);
    json_end_object(j);
}

/* A prefix whose own IRI starts with another's name would be read as a compact IRI. */
static bool
is_usable(const prefix_map *prefixes, size_t number)
{
    span iri = prefixes->namespaces.strings[number], scheme = compact_iri_prefix(iri);
    return prefixes->names.strings[number].size &&
           (iri_has_authority(iri, scheme) ||
            string_table_find(&prefixes->names, scheme) == STRING_ABSENT);
}

trivet_status
prefix_context_make(const prefix_context *c, bool only_used, const json_node **out,
                    trivet_error *err)
{
    const prefix_map *prefixes = c->prefixes;
    buffer text = {.budget = c->memory->budget};
    json_output j = {.out = &text};
    json_begin_object(&j, NULL);
    for (size_t i = 0; i < prefixes->names.count; i++)
        if ((!only_used || c->uses[i] == PREFIX_USED) && is_usable(prefixes, i))
            put_prefix(&j, prefixes->names.strings[i], prefixes->namespaces.strings[i]);
    json_end_object(&j);
    span kept = text.failed ? (span){0} : arena_span(c->memory, buffer_span(&text));
    buffer_free(&text);
    json_node *tree;
    TRY(kept.data ? json_parse(kept, c->memory, &tree, err)
                  : out_of_memory(c->memory->budget, err));
    *out = tree;
    return TRIVET_OK;
}

void
prefix_context_note(prefix_context *c, span iri)
{
    const prefix_map *prefixes = c->prefixes;
    span scheme = compact_iri_prefix(iri);
    size_t number = prefix_map_match(prefixes, iri);
    if (number != STRING_ABSENT && c->uses[number] == PREFIX_UNUSED)
        c->uses[number] = PREFIX_USED;
    if (scheme.data && !iri_has_authority(iri, scheme) &&
        (number = string_table_find(&prefixes->names, scheme)) != STRING_ABSENT)
        c->uses[number] = PREFIX_IS_SCHEME;
}
