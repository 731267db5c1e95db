/* Finds a phrase in a literal, given where each of its words occurs.
 *
 * An occurrence of the phrase's i-th word implies that the phrase starts i words earlier. The
 * phrase is there if each of its words has an occurrence of its own, and the starts that those
 * imply differ by at most the slop. */
#ifndef INDEXES_TEXT_PHRASE_H
#define INDEXES_TEXT_PHRASE_H

#include "indexes/text/scorer.h"

/* Counts matches from the left. Each counts for less the more its starts differ. No occurrence
 * serves the same word twice, so no word is rarer than the phrase. `marks` may be NULL, and a
 * failure is left in the scorer. */
double phrase_frequency(scorer *s, const clause *phrase, bool *marks);

#endif
