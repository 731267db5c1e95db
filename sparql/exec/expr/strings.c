/* The functions on strings. A result that is part of an argument shares its text. */
#include <endian.h>
#include <math.h>
#include <nettle/base16.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <unicase.h>

#include "base/hash.h"
#include "rdf/language_tag.h"
#include "rdf/token.h"
#include "sparql/exec/expr/function.h"

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

typedef char bytes16 __attribute__((vector_size(16)));
typedef uint64_t words2 __attribute__((vector_size(16)));

static inline bytes16
bytes_at(const char *at)
{
    bytes16 bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* memmem prepares a table for each call, which short texts do not repay. They are scanned for the
 * needle's first and last byte instead, sixteen places at a time. */
static inline const char *
find(span text, span needle)
{
    enum { SHORT = 512 };
    if (needle.size == 0 || needle.size > text.size)
        return needle.size ? NULL : text.size ? text.data : "";
    if (needle.size == 1)
        return memchr(text.data, needle.data[0], text.size);
    if (text.size > SHORT)
        return memmem(text.data, text.size, needle.data, needle.size);

    size_t last = needle.size - 1, places = text.size - last;
    if (places < sizeof(bytes16)) {
        FOR_EACH (at, text.data, places)
            if ((at[0] == needle.data[0]) & (at[last] == needle.data[last]) &&
                memcmp(at, needle.data, needle.size) == 0)
                return at;
        return NULL;
    }
    for (size_t start = 0; start < places; start += sizeof(bytes16)) {
        const char *first = text.data + MIN(start, places - sizeof(bytes16));
        words2 hits = (words2)((bytes_at(first) == needle.data[0]) &
                               (bytes_at(first + last) == needle.data[last]) & 1);
        if (!(hits[0] | hits[1]))
            continue;
        for (size_t half = 0; half < 2; half++) {
            for (uint64_t left = le64toh(hits[half]); left; left &= left - 1) {
                const char *at = first + 8 * half + __builtin_ctzll(left) / 8;
                if (memcmp(at, needle.data, needle.size) == 0)
                    return at;
            }
        }
    }
    return NULL;
}

/* Two strings, of which the second has no language or that of the first. */
static inline bool
compatible_pair(const function_call *c, const term **a, const term **b)
{
    *a = arg_string(c, 0);
    *b = arg_string(c, 1);
    return *a && *b &&
           ((*b)->language.size == 0 || span_equal_ignoring_case((*a)->language, (*b)->language));
}

static term_id
contains(function_call *c)
{
    const term *a, *b;
    return compatible_pair(c, &a, &b) ? id_from_boolean(find(a->text, b->text) != NULL) : ID_NONE;
}

static term_id
has_affix(function_call *c)
{
    const term *a, *b;
    if (!compatible_pair(c, &a, &b))
        return ID_NONE;
    if (b->text.size == 0 || b->text.size > a->text.size)
        return id_from_boolean(b->text.size == 0);
    const char *at =
        a->text.data + (c->node->variant == EXPR_STRENDS ? a->text.size - b->text.size : 0);
    return id_from_boolean(*at == b->text.data[0] && memcmp(at, b->text.data, b->text.size) == 0);
}

static term_id
part_beside(function_call *c)
{
    const term *a, *b;
    if (!compatible_pair(c, &a, &b))
        return ID_NONE;
    const char *found = find(a->text, b->text);
    if (!found || a->text.size == 0)
        return result_string(c, SPAN(""), found ? a->language : (span){0});
    size_t before = (size_t)(found - a->text.data), after = a->text.size - before - b->text.size;
    span part = c->node->variant == EXPR_STRBEFORE ? (span){a->text.data, before}
                                                   : (span){found + b->text.size, after};
    return result_string(c, part, a->language);
}

static term_id
length(function_call *c)
{
    const term *t = arg_string(c, 0);
    return t ? id_from_integer((int64_t)utf8_length(t->text)) : ID_NONE;
}

static bool
rounded_argument(const function_call *c, size_t k, double *out)
{
    xsd_value room;
    const xsd_value *v = arg_value(c, k, &room);
    if (v->kind != VALUE_NUMBER)
        return false;
    xsd_number n = number_real(XSD_DOUBLE, number_to_real(&v->number, XSD_DOUBLE));
    number_round(&n, ROUND_HALF_UP, &n);
    *out = n.real;
    return true;
}

/* The size of the first `count` characters, or of all. */
static size_t
prefix_size(span text, double count)
{
    if (count >= (double)text.size)
        return text.size;
    size_t at = 0;
    for (size_t left = (size_t)count; at < text.size; at++)
        if (((unsigned char)text.data[at] & 0xC0) != 0x80 && left-- == 0)
            break;
    return at;
}

static term_id
substring(function_call *c)
{
    const term *t = arg_string(c, 0);
    double start, count = 0;
    if (!t || !rounded_argument(c, 1, &start) ||
        (c->node->count > 2 && !rounded_argument(c, 2, &count)))
        return ID_NONE;
    double end = c->node->count > 2 ? start + count : INFINITY, first = start < 1 ? 1 : start;
    if (!(first < end) || t->text.size == 0)
        return result_string(c, SPAN(""), t->language);
    size_t skipped = prefix_size(t->text, first - 1);
    span rest = {t->text.data + skipped, t->text.size - skipped};
    return result_string(c, (span){rest.data, prefix_size(rest, end - first)}, t->language);
}

/* Flips the case of the 26 letters from `first`. False if the text is not ASCII. */
static bool
flip_ascii_case(span text, char first, char *out)
{
    uint64_t seen = 0;
    size_t at = 0;
    for (; at + 8 <= text.size; at += 8) {
        uint64_t word;
        memcpy(&word, text.data + at, sizeof word);
        uint64_t letters =
            (word + EVERY_BYTE(0x80 - first)) & ~(word + EVERY_BYTE(0x80 - first - 26));
        seen |= word;
        word ^= (letters & EVERY_BYTE(0x80)) >> 2;
        memcpy(out + at, &word, sizeof word);
    }
    for (; at < text.size; at++) {
        seen |= (unsigned char)text.data[at];
        out[at] = (char)(text.data[at] ^ ((unsigned)(text.data[at] - first) < 26) << 5);
    }
    return !(seen & EVERY_BYTE(0x80));
}

static term_id
change_case(function_call *c)
{
    const term *t = arg_string(c, 0);
    bool upper = c->node->variant == EXPR_UCASE;
    char *out = t ? call_bytes(c, t->text.size) : NULL;
    if (!out)
        return ID_NONE;
    if (flip_ascii_case(t->text, upper ? 'a' : 'A', out))
        return result_string(c, (span){out, t->text.size}, t->language);

    /* No character grows more than threefold, so libunistring never has to allocate. */
    size_t size = 3 * t->text.size + 8;
    if (!(out = call_bytes(c, size)))
        return ID_NONE;
    (upper ? u8_toupper : u8_tolower)((const uint8_t *)t->text.data, t->text.size, NULL, NULL,
                                      (uint8_t *)out, &size);
    return result_string(c, (span){out, size}, t->language);
}

static bool
is_unreserved(char c)
{
    return token_is(c, CHAR_LETTER | CHAR_DIGIT) || c == '-' || c == '_' || c == '.' || c == '~';
}

static term_id
encode_for_uri(function_call *c)
{
    static const char hex[] = "0123456789ABCDEF";
    const term *t = arg_string(c, 0);
    char *out = t ? call_bytes(c, 3 * t->text.size) : NULL, *end = out;
    if (!out)
        return ID_NONE;
    for (size_t i = 0; i < t->text.size; i++) {
        unsigned char byte = (unsigned char)t->text.data[i];
        if (is_unreserved((char)byte))
            *end++ = (char)byte;
        else
            end = mempcpy(end, (char[]){'%', hex[byte >> 4], hex[byte & 15]}, 3);
    }
    return result_string(c, (span){out, (size_t)(end - out)}, (span){0});
}

static term_id
concat(function_call *c)
{
    const term *parts[CALL_ARGS_MAX];
    size_t count = c->node->count, size = 0;
    span language = {0};
    for (size_t k = 0; k < count; k++) {
        if (!(parts[k] = arg_string(c, k)))
            return ID_NONE;
        size += parts[k]->text.size;
        if (k == 0)
            language = parts[0]->language;
        else if (!span_equal_ignoring_case(language, parts[k]->language))
            language = (span){0};
    }
    char *out = program_spend(c->program, size / 32) ? call_bytes(c, size) : NULL, *end = out;
    if (!out)
        return ID_NONE;
    for (size_t k = 0; k < count; k++)
        if (parts[k]->text.size)
            end = mempcpy(end, parts[k]->text.data, parts[k]->text.size);
    return result_string(c, (span){out, size}, language);
}

static term_id
match_language(function_call *c)
{
    const term *a = arg_simple_string(c, 0), *b = arg_simple_string(c, 1);
    return a && b ? id_from_boolean(language_matches(a->text, b->text)) : ID_NONE;
}

/* Tags and ranges are few, so a node remembers its answers by their ids. */
enum { KNOWN_MATCHES = 256 };

typedef struct {
    term_id tag, range, answer;
} known_match;

static known_match *
known_match_for(const function_call *c, term_id tag, term_id range)
{
    return (known_match *)c->node->state + hash_word(tag, range << 32) % KNOWN_MATCHES;
}

static term_id
lang_matches(function_call *c)
{
    known_match found = {arg_id(c, 0), arg_id(c, 1), match_language(c)};
    if (c->node->state && !id_is_transient(found.tag) && !id_is_transient(found.range))
        *known_match_for(c, found.tag, found.range) = found;
    return found.answer;
}

static size_t
lang_matches_kernel(function_call *c, size_t count, term_id *restrict out)
{
    if (!c->node->state &&
        !(c->node->state = program_keep(c->program, KNOWN_MATCHES, sizeof(known_match))))
        return 0;
    size_t unsettled = 0;
    for (c->at = 0; c->at < count; c->at++) {
        term_id tag = arg_id(c, 0), range = arg_id(c, 1);
        const known_match *known = known_match_for(c, tag, range);
        out[c->at] = known->tag == tag && known->range == range ? known->answer : ID_UNSETTLED;
        unsettled += out[c->at] == ID_UNSETTLED;
    }
    return unsettled;
}

static term_id
digest(function_call *c)
{
    static const struct nettle_hash *const algorithms[] = {
        &nettle_md5, &nettle_sha1, &nettle_sha256, &nettle_sha384, &nettle_sha512};
    const struct nettle_hash *algorithm = algorithms[c->node->variant - EXPR_MD5];
    const term *t = arg_simple_string(c, 0);
    size_t size = BASE16_ENCODE_LENGTH((size_t)algorithm->digest_size);
    char *out = t ? call_bytes(c, size) : NULL;
    if (!out)
        return ID_NONE;

    struct sha512_ctx state; /* The largest of them. */
    uint8_t bytes[SHA512_DIGEST_SIZE];
    algorithm->init(&state);
    algorithm->update(&state, t->text.size, (const uint8_t *)(t->text.size ? t->text.data : ""));
    algorithm->digest(&state, algorithm->digest_size, bytes);
    base16_encode_update(out, algorithm->digest_size, bytes);
    return result_string(c, (span){out, size}, (span){0});
}

const expr_function string_functions[EXPR_KIND_COUNT] = {
    [EXPR_STRLEN] = {length, NULL, CLASSES_STRING, 0},
    [EXPR_SUBSTR] = {substring, NULL, CLASSES_STRING | CLASS(TAG_NUMBER), 0},
    [EXPR_UCASE] = {change_case, NULL, CLASSES_STRING, EXPR_UCASE},
    [EXPR_LCASE] = {change_case, NULL, CLASSES_STRING, EXPR_LCASE},
    [EXPR_STRSTARTS] = {has_affix, NULL, CLASSES_STRING, EXPR_STRSTARTS},
    [EXPR_STRENDS] = {has_affix, NULL, CLASSES_STRING, EXPR_STRENDS},
    [EXPR_CONTAINS] = {contains, NULL, CLASSES_STRING, 0},
    [EXPR_STRBEFORE] = {part_beside, NULL, CLASSES_STRING, EXPR_STRBEFORE},
    [EXPR_STRAFTER] = {part_beside, NULL, CLASSES_STRING, EXPR_STRAFTER},
    [EXPR_ENCODE_FOR_URI] = {encode_for_uri, NULL, CLASSES_STRING, 0},
    [EXPR_CONCAT] = {concat, NULL, CLASSES_STRING, 0},
    [EXPR_LANG_MATCHES] = {lang_matches, lang_matches_kernel, CLASS(TAG_STRING), 0},
    [EXPR_MD5] = {digest, NULL, CLASS(TAG_STRING), EXPR_MD5},
    [EXPR_SHA1] = {digest, NULL, CLASS(TAG_STRING), EXPR_SHA1},
    [EXPR_SHA256] = {digest, NULL, CLASS(TAG_STRING), EXPR_SHA256},
    [EXPR_SHA384] = {digest, NULL, CLASS(TAG_STRING), EXPR_SHA384},
    [EXPR_SHA512] = {digest, NULL, CLASS(TAG_STRING), EXPR_SHA512},
};
