#include "shacl/vocabulary.h"

#define IN_SHACL(name) {SH_NS #name, sizeof(SH_NS #name) - 1},
#define ELSEWHERE(constant, iri) {iri, sizeof(iri) - 1},

static const span iris[WORD_COUNT] = {SHAPE_PROPERTIES(IN_SHACL) OTHER_SHACL_WORDS(IN_SHACL)
                                          OTHER_WORDS(ELSEWHERE)};

span
word_iri(shacl_word word)
{
    return iris[word];
}

const char *
word_name(shacl_word word)
{
    return strchr(iris[word].data, '#') + 1;
}

shacl_word
word_of(const term *t)
{
    if (t->kind != TRIVET_IRI || !span_starts_with(t->text, SPAN("http://www.w3.org/")))
        return WORD_COUNT;
    shacl_word word = 0;
    while (word < WORD_COUNT && !span_equal(t->text, iris[word]))
        word++;
    return word;
}
