#include "shacl/wording.h"

#include <unistr.h>

#include "rdf/write_term.h"

enum { NAME_BYTES = 160, SENTENCE_BYTES = 400, MAX_ANCESTORS = 1000, MAX_SHAPES_DEEP = 4 };

span
wording_whole_characters(span text)
{
    const uint8_t *broken = u8_check((const uint8_t *)text.data, text.size);
    return (span){text.data, broken ? (size_t)((const char *)broken - text.data) : text.size};
}

void
wording_node(buffer *out, const shape_node *node, const prefix_map *prefixes)
{
    if (node->term.kind != TRIVET_BLANK) {
        write_turtle_term(out, &node->term, prefixes);
        return;
    }
    const shape_node *route = node_value(node, SH_path), *holder = node->parent;
    if (route && route->term.kind == TRIVET_IRI) {
        buffer_puts(out, "[ sh:path ");
        write_turtle_term(out, &route->term, prefixes);
        buffer_puts(out, " ]");
    } else {
        buffer_puts(out, node_value(node, RDF_first) ? "( ... )" : "[ ... ]");
    }
    for (size_t i = 0; holder && holder->term.kind == TRIVET_BLANK; i++)
        holder = i < MAX_ANCESTORS ? holder->parent : NULL;
    if (holder) {
        buffer_puts(out, " in ");
        write_turtle_term(out, &holder->term, prefixes);
    }
}

const char *
wording_name(shape_set *shapes, const shape_node *node)
{
    buffer text = {.budget = shapes->arena->budget};
    wording_node(&text, node, shapes->prefixes);
    shapes->arena->failed |= text.failed;
    text.size = MIN(text.size, NAME_BYTES);
    const char *name = arena_span(shapes->arena, wording_whole_characters(buffer_span(&text))).data;
    buffer_free(&text);
    return name ? name : "";
}

static void
put_path_part(buffer *out, const path *part, const prefix_map *prefixes)
{
    bool bare = part->kind == PATH_LINK;
    buffer_puts(out, bare ? "" : "(");
    wording_path(out, part, prefixes);
    buffer_puts(out, bare ? "" : ")");
}

void
wording_path(buffer *out, const path *route, const prefix_map *prefixes)
{
    static const char *const after[] = {
        [PATH_ZERO_OR_ONE] = "?", [PATH_ZERO_OR_MORE] = "*", [PATH_ONE_OR_MORE] = "+"};
    if (route->kind == PATH_LINK)
        write_turtle_term(out, route->iri, prefixes);
    if (route->kind == PATH_INVERSE)
        buffer_put(out, '^');
    for (size_t i = 0; i < route->count; i++) {
        if (i)
            buffer_put(out, route->kind == PATH_SEQUENCE ? '/' : '|');
        put_path_part(out, route->parts[i], prefixes);
    }
    if (after[route->kind])
        buffer_puts(out, after[route->kind]);
}

/* Sentences. A phrase is what may follow "must". */

typedef struct {
    buffer *out;
    const prefix_map *prefixes;
    unsigned depth;
} sentence;

/* In a phrase, % is the parameter's value, # is "value" or "values" to suit it, * is the members of
 * its list, and @ is the shapes that the constraint refers to. */
static const char *const phrases[WORD_COUNT + 1] = {
    [SH_class] = "be an instance of %",
    [SH_datatype] = "be a valid %",
    [SH_minCount] = "have at least % #",
    [SH_maxCount] = "have at most % #",
    [SH_minExclusive] = "be greater than %",
    [SH_minInclusive] = "be at least %",
    [SH_maxExclusive] = "be less than %",
    [SH_maxInclusive] = "be at most %",
    [SH_minLength] = "have a length of at least %",
    [SH_maxLength] = "have a length of at most %",
    [SH_pattern] = "match the pattern %",
    [SH_languageIn] = "be in one of the languages *",
    [SH_uniqueLang] = "have at most one value in each language",
    [SH_equals] = "have the same values as %",
    [SH_disjoint] = "not also be a value of %",
    [SH_lessThan] = "be less than each value of %",
    [SH_lessThanOrEquals] = "be at most each value of %",
    [SH_not] = "not @",
    [SH_and] = "@",
    [SH_or] = "@",
    [SH_xone] = "meet exactly one of these: @",
    [SH_node] = "@",
    [SH_property] = "@",
    [SH_qualifiedMinCount] = "have at least % # meeting this: @",
    [SH_qualifiedMaxCount] = "have at most % # meeting this: @",
    [SH_closed] = "have only the properties that the shape lists",
    [SH_hasValue] = "have the value %",
    [SH_in] = "be one of *",
    [SH_sparql] = "pass the SPARQL constraint %",
    [WORD_COUNT] = "satisfy %",
};

static const char *const node_kinds[] = {"be an IRI",
                                         "be a blank node",
                                         "be a literal",
                                         "be an IRI or a blank node",
                                         "be a blank node or a literal",
                                         "be an IRI or a literal"};

/* Writes what stands before an item of a list. Returns false if the list is to end here. */
static bool
begin_item(const sentence *s, size_t index, const char *separator)
{
    bool fits = index == 0 || s->out->size < SENTENCE_BYTES;
    buffer_puts(s->out, index ? separator : "");
    buffer_puts(s->out, fits ? "" : "...");
    return fits;
}

static void put_phrase(sentence s, const constraint *k);

/* A shape that has no name is spelled out. */
static void
put_shape(sentence s, const shape *referred)
{
    if (referred->node->term.kind == TRIVET_IRI || !referred->constraint_count ||
        ++s.depth > MAX_SHAPES_DEEP) {
        buffer_puts(s.out, "conform to ");
        wording_node(s.out, referred->node, s.prefixes);
        return;
    }
    bool is_grouped = referred->constraint_count > 1;
    buffer_puts(s.out, is_grouped ? "(" : "");
    for (size_t i = 0; i < referred->constraint_count && begin_item(&s, i, " and "); i++)
        put_phrase(s, &referred->constraints[i]);
    buffer_puts(s.out, is_grouped ? ")" : "");
    if (referred->path) {
        buffer_puts(s.out, " for ");
        wording_path(s.out, referred->path, s.prefixes);
    }
}

static void
put_shapes(sentence s, const constraint *k)
{
    const char *separator = k->parameter == SH_or     ? ", or "
                            : k->parameter == SH_xone ? "; "
                                                      : ", and ";
    size_t count = k->check == CHECK_QUALIFIED ? 1 : k->shape_count;
    bool is_grouped = count > 1 && s.depth;
    buffer_puts(s.out, !count ? "conform to a shape of an empty list" : is_grouped ? "(" : "");
    for (size_t i = 0; i < count && begin_item(&s, i, separator); i++)
        put_shape(s, k->shapes[i]);
    buffer_puts(s.out, is_grouped ? ")" : "");
}

static void
put_phrase(sentence s, const constraint *k)
{
    const char *phrase =
        k->parameter == SH_nodeKind ? node_kinds[k->value->key - SH_IRI] : phrases[k->parameter];
    if (k->parameter == SH_hasValue && !k->owner->path)
        phrase = "be %";
    for (; *phrase; phrase++) {
        if (*phrase == '%')
            wording_node(s.out, k->value, s.prefixes);
        else if (*phrase == '#')
            buffer_puts(s.out, k->value->id == id_from_integer(1) ? "value" : "values");
        else if (*phrase == '@')
            put_shapes(s, k);
        else if (*phrase != '*')
            buffer_put(s.out, *phrase);
        else if (!k->members.count)
            buffer_puts(s.out, "an empty list");
        else
            for (size_t i = 0; i < k->members.count && begin_item(&s, i, ", "); i++)
                wording_node(s.out, k->members.items[i], s.prefixes);
    }
}

void
wording_sentence(buffer *out, const constraint *k, const prefix_map *prefixes)
{
    buffer_puts(out, "Must ");
    put_phrase((sentence){out, prefixes, 0}, k);
    buffer_put(out, '.');
}
