/* A parsed search string. docs/text.md has the syntax. */
#ifndef INDEXES_TEXT_QUERY_H
#define INDEXES_TEXT_QUERY_H

#include "base/arena.h"

enum { QUERY_TERMS_MAX = 1024, NEAR_WORDS_MAX = 32, FUZZY_EDITS_MAX = 2, FUZZY_LENGTH_MAX = 64 };

/* In a pattern, these stand for one character and for any number. No word has them. */
enum { WILDCARD_ONE = 1, WILDCARD_ANY = 2 };

typedef enum {
    TERM_WORD,    /* Matches the words with the same folded text or the same stem. */
    TERM_PATTERN, /* Matches folded words by wildcards. */
    TERM_FUZZY,   /* Matches the folded words within some edits. */
} term_kind;

/* One word of the search. A word that is written twice is two terms. */
typedef struct {
    term_kind kind;
    span written, folded;
    unsigned edits;
    double boost; /* 0 under NOT. */
    bool in_phrase;
    bool is_attached;    /* It directly follows the term before, whatever the slop. */
    bool splits_letters; /* A wildcard may take a part of a letter, such as a voicing mark. */
} search_term;

typedef enum { CLAUSE_SHOULD, CLAUSE_MUST, CLAUSE_MUST_NOT } clause_role;

/* A clause with children is a group. It matches if all that MUST do, and none that MUST_NOT, and at
 * least one does. Any other clause is a phrase of its terms, perhaps of only one. */
typedef struct clause {
    clause_role role;
    struct clause *children, *next;
    size_t first_term, term_count; /* Those of the children too. */
    uint32_t slop;                 /* How far the words of a phrase may be out of place. */
} clause;

typedef struct {
    clause *root;
    search_term *terms;
    size_t term_count;
} text_query;

typedef enum {
    SYNTAX_LUCENE,   /* Words side by side are alternatives. */
    SYNTAX_VIRTUOSO, /* They are all needed. Operators are in any case, and ' quotes too. */
} search_syntax;

/* A fault is TRIVET_INVALID or TRIVET_LIMIT, and the message has its position. */
trivet_status text_query_parse(span text, search_syntax syntax, arena *a, text_query *out,
                               trivet_error *err);

/* Whether a folded word is one that the term asks for, leaving stems aside. */
bool search_term_matches(const search_term *t, span folded);
/* What all such words start with. */
span search_term_prefix(const search_term *t);

#endif
