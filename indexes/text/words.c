#include "indexes/text/words.h"

#include <stdlib.h>
#include <unicase.h>
#include <unictype.h>
#include <unigbrk.h>
#include <uninorm.h>
#include <unistr.h>
#include <uniwbrk.h>

enum { COMBINING_BREVE = 0x0306 };

typedef struct {
    ucs4_t first, last;
} code_range;

/* Korean has spaces, but writes its particles without them. */
static const code_range unspaced_scripts[] = {
    {0x0E00, 0x0EFF},   /* Thai and Lao */
    {0x1000, 0x109F},   /* Myanmar */
    {0x1100, 0x11FF},   /* Hangul jamo */
    {0x1780, 0x17FF},   /* Khmer */
    {0x1950, 0x19DF},   /* Tai Le */
    {0x1A20, 0x1AAF},   /* Tai Tham */
    {0x2E80, 0xA4CF},   /* Han, kana, Bopomofo and Yi */
    {0xAC00, 0xD7FF},   /* Hangul */
    {0xF900, 0xFAFF},   /* Han, for compatibility */
    {0xFF66, 0xFFDC},   /* Kana and Hangul of half width */
    {0x20000, 0x3FFFF}, /* Rare Han */
};

/* The marks that writers often leave out. Those of the Indic scripts are vowels, and stay. */
static const code_range accents[] = {
    {0x0300, 0x036F}, {0x0591, 0x05BD}, {0x05BF, 0x05C2}, {0x05C4, 0x05C7}, {0x0640, 0x0640},
    {0x064B, 0x065F}, {0x0670, 0x0670}, {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF},
};

/* Letters that Unicode does not take apart. */
static const struct {
    ucs4_t letter;
    char plain[3];
} plain_spellings[] = {
    {U'æ', "ae"}, {U'ð', "d"}, {U'ø', "o"}, {U'þ', "th"}, {U'đ', "d"},
    {U'ħ', "h"},  {U'ı', "i"}, {U'ł', "l"}, {U'œ', "oe"},
};

static bool
is_in(ucs4_t c, const code_range *ascending, size_t count)
{
    for (size_t i = 0; i < count && ascending[i].first <= c; i++)
        if (c <= ascending[i].last)
            return true;
    return false;
}

static inline bool
is_letter_or_digit(ucs4_t c)
{
    if (c < 0x80)
        return (c | 0x20) - 'a' < 26 || c - '0' < 10;
    return uc_is_general_category_withtable(c, UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_N);
}

static inline bool
is_unspaced(ucs4_t c)
{
    return c >= 0x80 && is_in(c, unspaced_scripts, COUNT_OF(unspaced_scripts));
}

/* Annex 29 keeps "l'église" and "air_flow" whole, which would hide their parts from a search. */
static bool
is_inner_punctuation(ucs4_t c)
{
    int property = uc_wordbreak_property(c);
    return property == WBP_EXTENDNUMLET || property == WBP_MIDLETTER || c == '\'' || c == U'’';
}

character_kind
character_kind_of(ucs4_t c)
{
    if (!is_letter_or_digit(c))
        return CHARACTER_OTHER;
    if (is_unspaced(c))
        return CHARACTER_UNSPACED;
    int property = uc_wordbreak_property(c);
    return property == WBP_ALETTER || property == WBP_HL || property == WBP_NUMERIC
               ? CHARACTER_JOINING
               : CHARACTER_OTHER;
}

bool
word_splitter_start(word_splitter *s, span text)
{
    char *breaks = buffer_room(&s->breaks, text.size);
    s->text = breaks ? text : (span){0};
    s->at = 0;
    if (s->text.size)
        u8_wordbreaks((const uint8_t *)text.data, text.size, breaks);
    return breaks;
}

static inline size_t
read_character(span text, size_t at, ucs4_t *c)
{
    return (size_t)u8_mbtouc(c, (const uint8_t *)text.data + at, text.size - at);
}

bool
word_splitter_next(word_splitter *s, span *word)
{
    span text = s->text;
    size_t start, at = s->at;
    ucs4_t last, next;
    do {
        if ((start = at) == text.size)
            return false;
        at += read_character(text, at, &last);
    } while (!is_letter_or_digit(last));

    for (bool unspaced = is_unspaced(last); at < text.size; last = next) {
        size_t size = read_character(text, at, &next);
        if (unspaced
                ? uc_is_grapheme_break(last, next)
                : s->breaks.data[at] ||
                      (is_letter_or_digit(next) ? is_unspaced(next) : is_inner_punctuation(next)))
            break;
        at += size;
    }
    *word = (span){text.data + start, at - start};
    s->at = at;
    return true;
}

/* Unlike ё, й is never written without its mark, and Unicode sorts it as a letter of its own. */
static bool
is_accent(ucs4_t c, span before)
{
    span base = SPAN("и");
    if (c == COMBINING_BREVE && before.size >= base.size)
        return memcmp(before.data + before.size - base.size, base.data, base.size) != 0;
    return is_in(c, accents, COUNT_OF(accents));
}

static void
put_unaccented(ucs4_t c, buffer *out)
{
    if (is_accent(c, buffer_span(out)) || uc_is_property_default_ignorable_code_point(c))
        return;
    for (size_t i = 0; i < COUNT_OF(plain_spellings); i++) {
        if (plain_spellings[i].letter == c) {
            buffer_puts(out, plain_spellings[i].plain);
            return;
        }
    }
    uint8_t bytes[4];
    buffer_append(out, bytes, (size_t)u8_uctomb(bytes, c, sizeof bytes));
}

void
word_fold(span text, buffer *out)
{
    for (size_t at = 0; at < text.size;) {
        ucs4_t c, room[UC_DECOMPOSITION_MAX_LENGTH];
        at += read_character(text, at, &c);
        if (c < 0x80) {
            buffer_put(out, ascii_lower((char)c));
            continue;
        }
        size_t count = COUNT_OF(room);
        ucs4_t *folded = u32_casefold(&c, 1, NULL, UNINORM_NFKD, room, &count);
        out->failed |= !folded;
        for (size_t i = 0; folded && i < count; i++)
            put_unaccented(folded[i], out);
        if (folded != room)
            free(folded);
    }
}

size_t
word_end_of_letter(span folded, size_t at)
{
    ucs4_t letter, next;
    at += read_character(folded, at, &letter);
    for (size_t size; at < folded.size && folded.data[at] & 0x80; at += size) {
        size = read_character(folded, at, &next);
        int mark = uc_combining_class(next);
        /* Unicode has no composed form for most letters with these two marks. */
        if (mark != UC_CCC_NK && mark != UC_CCC_KV && !(letter = uc_composition(letter, next)))
            break;
    }
    return at;
}
