/* Looking up single terms. */
#include <inttypes.h>

#include "rdf/language_tag.h"
#include "store/dictionary/internal.h"
#include "store/tree/cursor.h"
#include "store/tree/walk.h"

uint64_t
dictionary_count(const dictionary *d, id_tag tag)
{
    return (unsigned)tag < SERIAL_TAGS ? d->serials[tag] : 0;
}

trivet_status
dictionary_check_id(const dictionary *d, term_id id, trivet_error *err)
{
    if (tag_has_text(id_tag_of(id)) && id_payload(id) < d->serials[id_tag_of(id)])
        return TRIVET_OK;
    return store_damaged(d->blocks->store_name, err, "its dictionary lacks the term %#" PRIx64, id);
}

/* Format 1 stored each language tag in the case in which the store first saw it. */
static void
normalize_language_tags(block_name name, void *block)
{
    if (name.segment == SEGMENT_LONG_TERMS) {
        long_term *stored = block;
        language_tag_normalize(stored->bytes, stored->annotation_size);
        return;
    }
    const text_entry *entries = block;
    for (unsigned i = 0; i < name.variant; i++)
        if (i == 0 || entries[i].annotation_at != entries[i - 1].annotation_at)
            language_tag_normalize((char *)block + entries[i].annotation_at,
                                   entries[i].annotation_size);
}

static trivet_status
decode_text(void *pool, block_name name, span stored, budget *b, void **out, size_t *size)
{
    TRY(name.segment == SEGMENT_LONG_TERMS
            ? long_term_decode(pool, stored, b, out, size)
            : text_block_decode(pool, stored, name.variant, b, out, size));
    if (name.id >> SERIAL_BITS == TAG_LANGUAGE_STRING)
        normalize_language_tags(name, *out);
    return TRIVET_OK;
}

trivet_status
text_block_fetch(dictionary *d, block_name name, cache_ref *out, trivet_error *err)
{
    return block_fetch(d->blocks, name, (block_decoder){decode_text, d->decompressors}, out, err);
}

bool
dictionary_uses_block(const dictionary *d, block_name name)
{
    if (name.segment != SEGMENT_TERMS)
        return name.segment == SEGMENT_LONG_TERMS;
    id_tag tag = (id_tag)(name.id >> SERIAL_BITS);
    term_id first = id_make(tag, (name.id & low_bits(SERIAL_BITS)) << text_block_shift(tag));
    return !id_is_known(d, first) || name.variant >= text_block_name(d, first).variant;
}

block_name
long_term_name(const dictionary *d, term_id id)
{
    id_tag tag = id_tag_of(id);
    return (block_name){SEGMENT_LONG_TERMS, text_block_id(tag, id_payload(id)), 0,
                        id_payload(id) >= d->committed_serials[tag]};
}

void
term_from_long(term_id id, const long_term *stored, term *out)
{
    term_from_parts(id_tag_of(id),
                    (span){stored->bytes + stored->annotation_size, stored->text_size},
                    (span){stored->bytes, stored->annotation_size}, out);
}

static const text_builder *
tail_with(const dictionary *d, term_id id)
{
    const dictionary_writer *writer = d->writer;
    const text_builder *tail = writer ? writer->tails[id_tag_of(id)] : NULL;
    return tail && id_payload(id) >= d->serials[id_tag_of(id)] - tail->count ? tail : NULL;
}

static trivet_status
pin_block(dictionary *d, term_pin *pin, block_name name, trivet_error *err)
{
    cache_key key = block_cache_key(d->blocks, name);
    if (pin->block.data && pin->held == key.name)
        return TRIVET_OK;
    cache_release(&pin->block);
    pin->held = key.name;
    if (!pin->keep_in)
        return text_block_fetch(d, name, &pin->block, err);
    if (cache_find(block_cache_for(d->blocks, name), key, &pin->block) ||
        cache_find(pin->keep_in, key, &pin->block))
        return TRIVET_OK;
    return block_load(d->blocks, name, (block_decoder){decode_text, d->decompressors}, pin->keep_in,
                      &pin->block, err);
}

trivet_status
term_pin_read_short(dictionary *d, term_pin *pin, term_id id, term *out, bool *is_long,
                    trivet_error *err)
{
    TRY(dictionary_check_id(d, id, err));
    const text_builder *tail = tail_with(d, id);
    if (!tail)
        TRY(pin_block(d, pin, text_block_name(d, id), err));
    const text_entry *entries = tail ? tail->entries : pin->block.data;
    text_entry entry = entries[slot_in_block(id)];
    term_from_entry(id_tag_of(id), tail ? buffer_span(&tail->bytes).data : pin->block.data, entry,
                    out);
    *is_long = entry.is_long;
    return TRIVET_OK;
}

trivet_status
term_pin_read(dictionary *d, term_pin *pin, term_id id, term *out, trivet_error *err)
{
    bool is_long;
    TRY(term_pin_read_short(d, pin, id, out, &is_long, err));
    if (is_long) {
        cache_release(&pin->long_block);
        TRY(text_block_fetch(d, long_term_name(d, id), &pin->long_block, err));
        term_from_long(id, pin->long_block.data, out);
    }
    return TRIVET_OK;
}

void
term_pin_release(term_pin *pin)
{
    cache_release(&pin->block);
    cache_release(&pin->long_block);
}

/* Sets *out to the candidate if that is the wanted term. */
static trivet_status
confirm(dictionary *d, term_id candidate, const term *wanted, term_id *out, trivet_error *err)
{
    term_pin pin = {0};
    term stored;
    trivet_status status = term_pin_read(d, &pin, candidate, &stored, err);
    if (status == TRIVET_OK && term_equal(&stored, wanted))
        *out = candidate;
    term_pin_release(&pin);
    return status;
}

typedef struct {
    dictionary *dictionary;
    const term *wanted;
    term_id *found;
    trivet_status *status;
    trivet_error *err;
} pending_search;

/* A failure ends the search too. */
static bool
ends_search(const void *context, uint32_t number)
{
    const pending_search *s = context;
    term_id candidate = s->dictionary->writer->pending[number].column[1];
    *s->status = confirm(s->dictionary, candidate, s->wanted, s->found, s->err);
    return *s->status != TRIVET_OK || *s->found != ID_NONE;
}

static trivet_status
find_pending(dictionary *d, const term *wanted, uint64_t hash, term_id *out, trivet_error *err)
{
    trivet_status status = TRIVET_OK;
    if (d->writer && d->writer->pending_count)
        hash_table_find(&d->writer->pending_numbers, (uint32_t)hash_fragment(hash), ends_search,
                        &(pending_search){d, wanted, out, &status, err});
    return status;
}

static trivet_status
find_stored(dictionary *d, cursor *c, const term *wanted, uint64_t hash, term_id *out,
            trivet_error *err)
{
    term_id fragment = hash_fragment(hash), candidate;
    key_range range = key_range_of_prefix(&fragment, 1);
    TRY(cursor_range(c, &range, err));
    while (*out == ID_NONE) {
        size_t count;
        TRY(cursor_read(c, (term_id *[KEY_WIDTH]){NULL, &candidate}, 1, &count, err));
        if (!count)
            break;
        TRY(confirm(d, candidate, wanted, out, err));
    }
    return TRIVET_OK;
}

trivet_status
dictionary_find_hashed(dictionary *d, const term *wanted, uint64_t hash, term_id *out,
                       trivet_error *err)
{
    *out = ID_NONE;
    TRY(find_pending(d, wanted, hash, out, err));
    if (*out != ID_NONE || !dictionary_count(d, id_dictionary_tag(wanted)))
        return TRIVET_OK;
    cursor *c;
    TRY(cursor_open(d->hashes, NULL, NULL, &c, err));
    trivet_status status = find_stored(d, c, wanted, hash, out, err);
    cursor_close(c);
    return status;
}

trivet_status
dictionary_find(dictionary *d, const term *wanted, term_id *out, trivet_error *err)
{
    if ((*out = id_encode_inline(wanted)) != ID_NONE)
        return TRIVET_OK;
    if (wanted->kind == TRIVET_TRIPLE)
        return triple_terms_look_up(d, wanted, false, out, err);
    return dictionary_find_hashed(d, wanted, term_hash(wanted), out, err);
}

void
dictionary_prefetch(dictionary *d, const term *const *wanted, size_t count)
{
    tree_key keys[PREFETCH_KEYS_MAX] = {0};
    size_t stored = 0;
    for (size_t i = 0; i < count; i++)
        if (wanted[i]->kind != TRIVET_TRIPLE && id_encode_inline(wanted[i]) == ID_NONE)
            keys[stored++] = (tree_key){d->hashes, {{hash_fragment(term_hash(wanted[i]))}}};
    trees_prefetch(keys, stored);

    cursor *c;
    trivet_error ignored;
    if (cursor_open(d->hashes, NULL, NULL, &c, &ignored) != TRIVET_OK)
        return;
    prefetch_list texts;
    texts.count = 0;
    for (size_t i = 0, found; i < stored; i++) {
        key_range range = key_range_of_prefix(keys[i].key.column, 1);
        term_id candidate;
        if (cursor_range(c, &range, &ignored) != TRIVET_OK ||
            cursor_read(c, (term_id *[KEY_WIDTH]){NULL, &candidate}, 1, &found, &ignored) !=
                TRIVET_OK)
            break;
        if (found && dictionary_check_id(d, candidate, &ignored) == TRIVET_OK)
            prefetch_add(d->blocks, &texts, text_block_name(d, candidate));
    }
    cursor_close(c);
    prefetch_flush(d->blocks, &texts);
}
