/* Where the words of a text lie, and how they are spelt once case and accents are set aside.
 *
 * Words end where Unicode's annex 29 says, and also at apostrophes, colons and underscores. In a
 * script without spaces each character is a word, so that any run of them is found as a phrase. */
#ifndef INDEXES_TEXT_WORDS_H
#define INDEXES_TEXT_WORDS_H

#include <unitypes.h>

#include "base/buffer.h"

/* Start with (word_splitter){.breaks.budget = b}, and free `breaks` at the end. */
typedef struct {
    buffer breaks;
    span text;
    size_t at;
} word_splitter;

/* The text is UTF-8. Returns false without memory. */
bool word_splitter_start(word_splitter *s, span text);
/* Gives a part of the text. Returns false after the last word. */
bool word_splitter_next(word_splitter *s, span *word);

/* Appends the text in lower case and compatibility form, without accents. A part of a word
 * that starts with a letter folds to a part of the folded word. */
void word_fold(span text, buffer *out);

/* Folding takes some letters apart: a voiced kana, a Korean syllable, a consonant with a nukta.
 * This gives the end of the letter that starts at a byte of a folded word. */
size_t word_end_of_letter(span folded, size_t at);

typedef enum {
    CHARACTER_OTHER,
    CHARACTER_JOINING,  /* It is always in a word, and two of them in a row are in the same one. */
    CHARACTER_UNSPACED, /* A letter of a script without spaces, which is always in a word. */
} character_kind;

character_kind character_kind_of(ucs4_t c);

#endif
