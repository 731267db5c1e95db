/* Which words a term of a search stands for. */
#include <unistr.h>

#include "indexes/text/query.h"
#include "indexes/text/words.h"

/* Wildcards and edits take whole letters. */
static inline size_t
end_of_letter(const search_term *t, span text, size_t at)
{
    if (at + 1 == text.size || !(text.data[at + 1] & 0x80))
        return at + 1;
    if (!t->splits_letters)
        return word_end_of_letter(text, at);
    return at + (size_t)u8_mbtouc(&(ucs4_t){0}, (const uint8_t *)text.data + at, text.size - at);
}

static inline span
letter_at(const search_term *t, span text, size_t at)
{
    return (span){text.data + at, end_of_letter(t, text, at) - at};
}

/* After a mismatch, only the latest WILDCARD_ANY has to take more of the word. */
static bool
matches_pattern(const search_term *t, span word)
{
    span pattern = t->folded;
    size_t p = 0, w = 0, after_any = 0, taken_to = 0;
    while (w < word.size) {
        if (p < pattern.size && pattern.data[p] == WILDCARD_ANY) {
            if ((after_any = ++p) == pattern.size)
                return true;
            taken_to = w;
        } else if (p < pattern.size && pattern.data[p] == WILDCARD_ONE) {
            p++;
            w = end_of_letter(t, word, w);
        } else if (p < pattern.size && pattern.data[p] == word.data[w] &&
                   span_equal(letter_at(t, pattern, p), letter_at(t, word, w))) {
            p = end_of_letter(t, pattern, p);
            w = end_of_letter(t, word, w);
        } else if (after_any) {
            p = after_any;
            w = taken_to = end_of_letter(t, word, taken_to);
        } else {
            return false;
        }
    }
    while (p < pattern.size && pattern.data[p] == WILDCARD_ANY)
        p++;
    return p == pattern.size;
}

enum { LETTERS_MAX = FUZZY_LENGTH_MAX + FUZZY_EDITS_MAX };

/* Returns false if the text has too many letters. */
static bool
list_letters(const search_term *t, span text, span out[LETTERS_MAX], size_t *count)
{
    size_t at = 0;
    for (*count = 0; at < text.size && *count < LETTERS_MAX; at += out[(*count)++].size)
        out[*count] = letter_at(t, text, at);
    return at == text.size;
}

static inline bool
is_same(span a, span b)
{
    return a.data[0] == b.data[0] && span_equal(a, b);
}

/* An edit inserts, deletes or changes a letter, or swaps two neighbours. There are so few edits
 * that trying each one at the first difference is quicker than filling a table. */
static bool
is_within(const span *a, size_t m, const span *b, size_t n, unsigned edits)
{
    if (MAX(m, n) - MIN(m, n) > edits)
        return false;
    for (; m && n && is_same(*a, *b); m--, n--)
        a++, b++;
    if (!m || !n || !edits)
        return !m || !n;
    edits--;
    return is_within(a + 1, m - 1, b + 1, n - 1, edits) || is_within(a + 1, m - 1, b, n, edits) ||
           is_within(a, m, b + 1, n - 1, edits) ||
           (m > 1 && n > 1 && is_same(a[0], b[1]) && is_same(a[1], b[0]) &&
            is_within(a + 2, m - 2, b + 2, n - 2, edits));
}

bool
search_term_matches(const search_term *t, span folded)
{
    if (t->kind == TERM_WORD)
        return span_equal(t->folded, folded);
    if (t->kind == TERM_PATTERN)
        return matches_pattern(t, folded);
    span wanted[LETTERS_MAX], found[LETTERS_MAX];
    size_t m, n;
    return list_letters(t, t->folded, wanted, &m) && list_letters(t, folded, found, &n) &&
           is_within(wanted, m, found, n, t->edits);
}

span
search_term_prefix(const search_term *t)
{
    span prefix = {t->folded.data, 0};
    while (t->kind != TERM_FUZZY && prefix.size < t->folded.size &&
           (unsigned char)prefix.data[prefix.size] > WILDCARD_ANY)
        prefix.size++;
    return prefix;
}
