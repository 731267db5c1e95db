#include "indexes/text/scorer.h"

#include "indexes/text/phrase.h"

static bool
matches_phrase(scorer *s, const clause *phrase, uint32_t length, bool *marks, double *score)
{
    const scored_term *terms = s->terms + phrase->first_term;
    double weight = 0;
    for (size_t i = 0; i < phrase->term_count; i++) {
        if (!terms[i].frequency)
            return false;
        weight += terms[i].weight;
    }
    double frequency =
        phrase->term_count > 1 || marks ? phrase_frequency(s, phrase, marks) : terms->frequency;
    *score = weight * scorer_saturation(s, frequency, length);
    return frequency > 0;
}

static bool
matches_clause(scorer *s, const clause *c, uint32_t length, bool *marks, double *score)
{
    if (!c->children)
        return matches_phrase(s, c, length, marks, score);
    bool has_match = false;
    double part;
    *score = 0;
    for (const clause *child = c->children; child; child = child->next) {
        bool matches = matches_clause(s, child, length, NULL, &part);
        if (child->role == (matches ? CLAUSE_MUST_NOT : CLAUSE_MUST))
            return false;
        has_match |= matches;
        *score += matches ? part : 0;
    }
    for (const clause *child = c->children; marks && child; child = child->next)
        matches_clause(s, child, length, marks, &part);
    return has_match;
}

bool
scorer_matches(scorer *s, uint32_t length, bool *marks, double *score)
{
    return matches_clause(s, s->query->root, length, marks, score);
}
