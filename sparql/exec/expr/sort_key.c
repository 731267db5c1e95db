/* A key is a rank for the kind of term, then its value, then whatever tells its spellings apart.
 * Every field is of a fixed size or has a terminator. */
#include "sparql/exec/expr/sort_key.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>

#include "rdf/digits.h"
#include "rdf/triple_term.h"

enum {
    RANK_UNBOUND,
    RANK_BLANK,
    RANK_IRI,
    RANK_NUMBER,
    RANK_BOOLEAN,
    RANK_DATE, /* Anything with a year. */
    RANK_RECURRING_TIME,
    RANK_DURATION,
    RANK_STRING,
    RANK_OPAQUE,
    RANK_TRIPLE,
};

enum { CHUNK = 128, NOT_INLINE = 0xFF };

#define SIGN_BIT ((uint64_t)1 << 63)

static inline void
put_word(buffer *out, uint64_t word)
{
    word = htobe64(word);
    buffer_append(out, &word, sizeof word);
}

static void
put_signed(buffer *out, int64_t number)
{
    put_word(out, (uint64_t)number ^ SIGN_BIT);
}

/* Writes text with a 0 as its terminator. A 0 inside the text is followed by 0xFF, which never
 * starts the next field. */
static inline void
put_text(buffer *out, span text)
{
    for (const char *zero; text.size && (zero = memchr(text.data, 0, text.size));) {
        size_t size = (size_t)(zero - text.data) + 1;
        buffer_append(out, text.data, size);
        buffer_put(out, (char)0xFF);
        text = (span){zero + 1, text.size - size};
    }
    buffer_put_span(out, text);
    buffer_put(out, 0);
}

static inline void
put_string(buffer *out, char rank, const term *t)
{
    buffer_put(out, rank);
    put_text(out, t->text);
    for (size_t i = 0; i < t->language.size; i++)
        buffer_put(out, ascii_lower(t->language.data[i]));
    buffer_put(out, 0);
}

/* The length of the whole part, then the digits in pairs; all complemented if negative. */
static void
put_digits(buffer *out, const numeral *n)
{
    size_t count = n->whole.size + n->fraction.size;
    char *at = buffer_room(out, count / 2 + 4 + sizeof(uint64_t));
    if (!at)
        return;
    unsigned flip = numeral_sign(n) < 0 ? 0xFF : 0;
    *at++ = (char)(2 + numeral_sign(n));
    *at++ = (char)(MIN(n->whole.size, 0xFF) ^ flip);
    for (int shift = 56; n->whole.size >= 0xFF && shift >= 0; shift -= 8)
        *at++ = (char)((uint64_t)n->whole.size >> shift ^ flip);
    for (size_t i = 0; i < count; i += 2)
        *at++ =
            (char)((1 + numeral_digit(n, i) * 10 + (i + 1 < count ? numeral_digit(n, i + 1) : 0)) ^
                   flip);
    *at++ = (char)flip;
    out->size = (size_t)(at - out->data);
}

static numeral
digits_of_id(term_id id, char text[POWERS_OF_TEN])
{
    uint64_t magnitude = (uint64_t)llabs(id_number(id));
    unsigned scale = id_scale(id), count = MAX(magnitude ? digits_count(magnitude) : 0, scale);
    span fraction = {digits_write(text, magnitude, count) - scale, scale};
    while (fraction.size && fraction.data[fraction.size - 1] == '0')
        fraction.size--;
    return (numeral){
        .negative = id_number(id) < 0, .whole = {text, count - scale}, .fraction = fraction};
}

uint64_t
sort_key_of_double(double real)
{
    uint64_t bits;
    real += 0.0; /* Turns -0 into 0. */
    memcpy(&bits, &real, sizeof bits);
    return isnan(real) ? UINT64_MAX : bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

/* Numbers are ordered by their nearest double, because `<` compares mixed types that way. Exact
 * numbers with the same double are then ordered by their digits. */
static void
put_number(buffer *out, term_id id, const xsd_number *n)
{
    char text[NUMBER_TEXT_MAX];
    double real = number_to_real(n, XSD_DOUBLE);
    buffer_put(out, RANK_NUMBER);
    put_word(out, sort_key_of_double(real));
    if (!number_is_exact(n)) {
        buffer_put(out, real < 0 ? 0 : 4); /* Farther from zero than any exact number here. */
        return;
    }
    numeral digits = id_is_inline(id) ? digits_of_id(id, text) : number_digits(n, text);
    put_digits(out, &digits);
}

static void
put_duration(buffer *out, const xsd_duration *d)
{
    int128 seconds = duration_average_seconds(d);
    buffer_put(out, RANK_DURATION);
    put_signed(out, (int64_t)(seconds >> 64));
    put_word(out, (uint64_t)seconds);
    put_signed(out, (int64_t)(d->attos % ATTOS_PER_SECOND));
    put_signed(out, d->months);
}

static void
put_value(buffer *out, term_id id, const xsd_value *v)
{
    switch (v->kind) {
    case VALUE_NUMBER:
        put_number(out, id, &v->number);
        break;
    case VALUE_BOOLEAN:
        buffer_append(out, (char[]){RANK_BOOLEAN, (char)v->boolean}, 2);
        break;
    case VALUE_MOMENT:
        buffer_put(out, moment_parts(v->moment.type) & HAS_YEAR ? RANK_DATE : RANK_RECURRING_TIME);
        put_signed(out, moment_instant(&v->moment));
        buffer_put(out, (char)(v->moment.attos != 0));
        if (v->moment.attos)
            put_signed(out, v->moment.attos);
        break;
    case VALUE_DURATION:
        put_duration(out, &v->duration);
        break;
    default:
        buffer_put(out, RANK_OPAQUE);
    }
}

static void
put_spelling(buffer *out, term_id id, const xsd_value *v)
{
    char text[NUMBER_TEXT_MAX];
    if (id_is_inline(id)) {
        buffer_put(out, (char)id_tag_of(id));
        if (id_tag_has_zone(id_tag_of(id)))
            buffer_put(out, (char)(id & ID_ZONE_MASK));
        return;
    }
    xsd_type type = v->source ? xsd_type_of(v->source->datatype) : v->number.type;
    buffer_put(out, (char)NOT_INLINE);
    put_text(out, v->source ? v->source->text : number_spell(&v->number, text));
    buffer_put(out, (char)type);
    if (type == XSD_UNKNOWN && v->source) {
        put_text(out, v->source->datatype);
        buffer_put(out, 0);
    }
}

/* Triple terms are ordered by their parts. A blank node's label is a letter and its id's serial
 * number, so the labels are put in the order of those ids. */
static void
put_triple_term(buffer *out, const term *t)
{
    term parts[TRIPLE_PARTS] = {0};
    triple_term_split(t, parts);
    buffer_put(out, RANK_TRIPLE);
    FOR_EACH (part, parts, TRIPLE_PARTS) {
        if (part->kind == TRIVET_BLANK) {
            buffer_append(out, (char[]){RANK_BLANK, part->text.data[0], (char)part->text.size}, 3);
            buffer_put_span(out, part->text);
        } else {
            term_id id = id_encode_inline(part);
            sort_key_append(id ? id : id_make(id_dictionary_tag(part), 0), part, out);
        }
    }
}

void
sort_key_append(term_id id, const term *t, buffer *out)
{
    xsd_value v;
    if (id_is_in(id, CLASS(TAG_IRI) | CLASSES_STRING)) {
        put_string(out, id_class(id) == TAG_IRI ? RANK_IRI : RANK_STRING, t);
    } else if (id == ID_NONE) {
        buffer_put(out, RANK_UNBOUND);
    } else if (id_class(id) == TAG_BLANK) {
        buffer_put(out, RANK_BLANK);
        put_word(out, id);
    } else if (id_class(id) == TAG_TRIPLE) {
        put_triple_term(out, t);
    } else {
        id_value(id, t, &v);
        put_value(out, id, &v);
        put_spelling(out, id, &v);
    }
}

int
sort_key_compare_text(term_id id, const term *t, span key)
{
    if (!id_is_in(id, CLASS(TAG_IRI) | CLASSES_STRING) ||
        key.data[0] != (id_class(id) == TAG_IRI ? RANK_IRI : RANK_STRING))
        return 0;
    const unsigned char *ours = (const unsigned char *)t->text.data;
    const unsigned char *theirs = (const unsigned char *)key.data + 1;
    for (size_t i = 0; i < t->text.size && ours[i] && theirs[i]; i++)
        if (ours[i] != theirs[i])
            return ours[i] - theirs[i];
    return 0;
}

trivet_status
sort_keys_append(term_reader *reader, const term_id *ids, size_t count, buffer *out, size_t *ends,
                 trivet_error *err)
{
    term terms[CHUNK];
    trivet_status status = TRIVET_OK;
    for (size_t first = 0; status == TRIVET_OK && first < count; first += CHUNK) {
        size_t size = MIN(CHUNK, count - first);
        status = term_reader_read_some(reader, ids + first, size, CLASSES_TEXT, terms, err);
        for (size_t i = 0; status == TRIVET_OK && i < size; i++) {
            sort_key_append(ids[first + i], &terms[i], out);
            ends[first + i] = out->size;
        }
    }
    term_reader_release(reader);
    return status == TRIVET_OK ? buffer_status(out, err) : status;
}
