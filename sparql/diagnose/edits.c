/* Finds the pieces of a query in its text, and changes them. All else stays as the user wrote it.
 */
#include <stdlib.h>

#include "rdf/token.h"
#include "rdf/write_term.h"
#include "sparql/diagnose/diagnoser.h"

#define FOR_EACH_LOCATION(at, d)                                                                   \
    for (const source_location *(at) = (d)->query.locations.items;                                 \
         (at) < (d)->query.locations.items + (d)->query.locations.count; (at)++)

/* Finding */

static const char *
end_of(span text)
{
    return text.data + text.size;
}

span
source_of(const diagnoser *d, const void *node)
{
    FOR_EACH_LOCATION (at, d)
        if (node && at->node == node)
            return at->text;
    return (span){0};
}

span
source_around(const diagnoser *d, int kind, span inner)
{
    FOR_EACH_LOCATION (at, d)
        if ((int)at->kind == kind &&
            (!inner.data || (at->text.data <= inner.data && end_of(inner) <= end_of(at->text))))
            return at->text;
    return (span){0};
}

lexeme
source_lexeme_after(const diagnoser *d, span text)
{
    return lexer_scan(end_of(text), end_of(d->query.text));
}

static lexeme
first_lexeme(const diagnoser *d)
{
    return source_lexeme_after(d, (span){d->query.text.data, 0});
}

lexeme
source_lexeme_before(const diagnoser *d, const char *at)
{
    lexeme last = {0};
    for (lexeme next = first_lexeme(d); at && next.kind != LEX_END && next.text.data < at;
         next = source_lexeme_after(d, next.text))
        last = next;
    return last;
}

/* The IRI in the last declaration of a prefix. */
static span
find_declaration(const diagnoser *d, span prefix)
{
    span found = {0};
    for (lexeme at = first_lexeme(d); at.kind != LEX_END && at.kind != '{';) {
        lexeme next = source_lexeme_after(d, at.text);
        if (at.kind == LEX_PREFIXED_NAME &&
            span_equal((span){at.text.data, at.text.size - 1}, prefix) && next.kind == LEX_IRI)
            found = next.text;
        at = next;
    }
    return found;
}

/* Changing */

void
edits_replace(text_edits *edits, span old, const char *new)
{
    if (old.data && edits->count < EDITS_MAX)
        edits->items[edits->count++] = (text_edit){old, new};
}

void
edits_surround(text_edits *edits, span old, const char *before, const char *after)
{
    if (!old.data)
        return;
    edits_replace(edits, (span){old.data, 0}, before);
    edits_replace(edits, (span){end_of(old), 0}, after);
}

/* A query that leaves one prefix undeclared may use all of the store's. */
static size_t
count_usable_prefixes(const diagnoser *d)
{
    size_t declared = 0, own = d->query.request->prefix_count;
    for (lexeme at = first_lexeme(d); at.kind != LEX_END; at = source_lexeme_after(d, at.text))
        declared += at.kind == LEX_WORD && span_equal_ignoring_case(at.text, SPAN("PREFIX"));
    return declared < own ? d->printer.prefix_count : own;
}

const char *
edits_spell(diagnoser *d, const term *t)
{
    const prefix_binding *usable = d->printer.prefixes;
    size_t count = MIN(count_usable_prefixes(d), d->printer.prefix_count);
    prefix_map *prefixes = prefix_map_new(d->arena.budget);
    buffer text = {.budget = d->arena.budget, .failed = !prefixes};
    for (size_t i = 0; i < count && !text.failed; i++)
        text.failed = !prefix_map_add(prefixes, usable[i].name, usable[i].iri);
    write_turtle_term(&text, t, prefixes);
    const char *spelled = arena_span(&d->arena, buffer_span(&text)).data;
    d->arena.failed |= text.failed;
    buffer_free(&text);
    prefix_map_free(prefixes);
    return spelled ? spelled : "";
}

/* The prefix of a prefixed name, with its colon; empty for any other constant. */
static span
written_prefix(span written)
{
    const char *colon = written.data ? token_pn_prefix(written.data, end_of(written)) : NULL;
    bool found = colon && colon < end_of(written) && *colon == ':';
    return (span){written.data, found ? (size_t)(colon + 1 - written.data) : 0};
}

/* How often the prefix is used, or 0 if it ever names something that is stored. */
static size_t
count_vain_uses(diagnoser *d, span prefix)
{
    size_t uses = 0;
    FOR_EACH_LOCATION (at, d) {
        if (at->kind != SOURCE_CONSTANT || !span_equal(written_prefix(at->text), prefix))
            continue;
        if (probe_is_stored(d, at->node))
            return 0;
        uses++;
    }
    return uses;
}

static bool
is_known_namespace(const diagnoser *d, span iri)
{
    for (size_t i = 0; i < d->known_count; i++)
        if (span_equal(d->known[i].iri, iri))
            return true;
    return false;
}

/* If two IRIs differ before the local name, the mistake may be in the PREFIX line. It is not if the
 * prefix serves well elsewhere, or stands for a well-known namespace and is used only here. */
static void
redeclare_prefix(diagnoser *d, text_edits *edits, const term *old, const term *new)
{
    span written = source_of(d, old), prefix = written_prefix(written);
    if (!prefix.size || new->kind != TRIVET_IRI)
        return;
    span local = {end_of(prefix), written.size - prefix.size};
    if (new->text.size <= local.size || old->text.size <= local.size ||
        !span_equal((span){end_of(new->text) - local.size, local.size}, local))
        return;
    size_t uses = count_vain_uses(d, prefix);
    span old_namespace = {old->text.data, old->text.size - local.size};
    span new_namespace = {new->text.data, new->text.size - local.size};
    if (uses > 1 || (uses == 1 && !is_known_namespace(d, old_namespace)))
        edits_replace(edits, find_declaration(d, (span){prefix.data, prefix.size - 1}),
                      text_printf(d, "<%.*s>", (int)new_namespace.size, new_namespace.data));
}

/* An IRI that is not in the store is wrong wherever it is written. */
text_edits
edits_for_constant(diagnoser *d, const term *old, const term *new)
{
    text_edits edits = {0};
    bool everywhere = old->kind == TRIVET_IRI && !probe_is_stored(d, old);
    if (everywhere)
        redeclare_prefix(d, &edits, old, new);
    if (edits.count)
        return edits;
    const char *spelled = edits_spell(d, new);
    FOR_EACH_LOCATION (at, d)
        if (at->node == old ||
            (everywhere && at->kind == SOURCE_CONSTANT && term_equal(at->node, old)))
            edits_replace(&edits, at->text, spelled);
    return edits;
}

text_edits
edits_for_renaming(diagnoser *d, const char *old, const char *new)
{
    text_edits edits = {0};
    for (lexeme at = first_lexeme(d); at.kind != LEX_END; at = source_lexeme_after(d, at.text))
        if (at.kind == LEX_VARIABLE &&
            span_equal((span){at.text.data + 1, at.text.size - 1}, span_of(old)))
            edits_replace(&edits, at.text, text_printf(d, "%c%s", at.text.data[0], new));
    return edits;
}

static int
by_position(const void *a, const void *b)
{
    const char *x = ((const text_edit *)a)->old.data, *y = ((const text_edit *)b)->old.data;
    return (x > y) - (x < y);
}

span
edits_apply(diagnoser *d, text_edits edits)
{
    qsort(edits.items, edits.count, sizeof *edits.items, by_position);
    buffer text = {.budget = d->arena.budget};
    const char *copied = d->query.text.data;
    FOR_EACH (e, edits.items, edits.count) {
        if (e->old.data < copied)
            continue;
        buffer_append(&text, copied, (size_t)(e->old.data - copied));
        buffer_puts(&text, e->new);
        copied = end_of(e->old);
    }
    buffer_append(&text, copied, (size_t)(end_of(d->query.text) - copied));
    span edited = arena_span(&d->arena, buffer_span(&text));
    d->arena.failed |= text.failed;
    buffer_free(&text);
    return edited;
}
