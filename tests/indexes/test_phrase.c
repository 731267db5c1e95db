/* Phrases with a slop, against a search of every way to give their words places. */
#include "indexes/text/phrase.h"
#include "tests/support/store_testing.h"

enum { TEXT_MAX = 128, LETTERS = 4 };

/* The text has a letter for each word, and each word of the phrase matches a set of letters. */
typedef struct {
    unsigned letters[TEXT_MAX], length;
    uint32_t wanted[NEAR_WORDS_MAX];
    search_term sought[NEAR_WORDS_MAX];
    clause phrase;
} example;

static bool
matches_at(const example *e, size_t word, unsigned position)
{
    return e->wanted[word] >> e->letters[position] & 1;
}

/* Whether the words from `word` on can each take a free place. */
static bool
oracle_matches(const example *e, size_t word, bool *is_free, unsigned previous, int earliest,
               int latest)
{
    if (word && latest - earliest > (int)e->phrase.slop)
        return false;
    bool found = word == e->phrase.term_count;
    for (unsigned at = 0; !found && at < e->length; at++) {
        if (!is_free[at] || !matches_at(e, word, at) ||
            (e->sought[word].is_attached && at != previous + 1))
            continue;
        int start = (int)at - (int)word;
        is_free[at] = false;
        found = oracle_matches(e, word + 1, is_free, at, MIN(earliest, start), MAX(latest, start));
        is_free[at] = true;
    }
    return found;
}

static trivet_status
find_phrase(const example *e, bool *marks, double *frequency, trivet_error *fault)
{
    uint32_t positions[NEAR_WORDS_MAX][TEXT_MAX];
    scored_term terms[NEAR_WORDS_MAX] = {0};
    for (size_t i = 0; i < e->phrase.term_count; i++) {
        terms[i].positions = positions[i];
        for (unsigned at = 0; at < e->length; at++)
            if (matches_at(e, i, at))
                positions[i][terms[i].frequency++] = at;
    }
    scorer s = {&(text_query){.terms = (search_term *)e->sought}, .terms = terms, .err = fault};
    *frequency = phrase_frequency(&s, &e->phrase, marks);
    for (size_t i = 0; i < e->phrase.term_count; i++)
        assert_true(*frequency <= terms[i].frequency);
    return s.status;
}

static example
random_example(uint64_t *seed)
{
    example e = {.length = (unsigned)random_below(seed, 14)};
    e.phrase.term_count = 1 + random_below(seed, 6);
    e.phrase.slop = (uint32_t)random_below(seed, 9);
    uint64_t letters = 2 + random_below(seed, LETTERS - 1);
    for (unsigned at = 0; at < e.length; at++)
        e.letters[at] = (unsigned)random_below(seed, letters);
    for (size_t i = 0; i < e.phrase.term_count; i++) {
        do
            e.wanted[i] |= 1U << random_below(seed, letters);
        while (!random_below(seed, 3));
        e.sought[i].is_attached = i && !random_below(seed, 3);
    }
    return e;
}

static void
test_a_phrase_matches_if_its_words_can_be_placed(void **state)
{
    (void)state;
    uint64_t matches = 0, rounds = test_rounds(100000);
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t seed = round;
        example e = random_example(&seed);
        bool marks[TEXT_MAX] = {0}, all[TEXT_MAX];
        memset(all, true, sizeof all);
        double frequency;
        MUST(find_phrase(&e, marks, &frequency, &err));
        bool wanted = oracle_matches(&e, 0, all, 0, TEXT_MAX, -TEXT_MAX);
        if ((frequency > 0) != wanted ||
            oracle_matches(&e, 0, marks, 0, TEXT_MAX, -TEXT_MAX) != wanted)
            fail_msg("round %d: the phrase %s", (int)round, wanted ? "is there" : "is not there");
        matches += wanted;
    }
    assert_in_range(matches, rounds / 4, rounds * 3 / 4);
}

static void
test_only_many_different_words_that_overlap_are_refused(void **state)
{
    (void)state;
    example e = {.length = NEAR_WORDS_MAX - 1,
                 .phrase = {.term_count = NEAR_WORDS_MAX, .slop = 99}};
    for (unsigned i = 0; i < NEAR_WORDS_MAX; i++) {
        e.letters[i] = i;
        e.wanted[i] = UINT32_MAX;
    }
    double frequency;
    MUST(find_phrase(&e, NULL, &frequency, &err));
    assert_true(frequency <= 0);
    for (unsigned i = 0; i < NEAR_WORDS_MAX; i++)
        e.wanted[i] ^= 1U << i;
    MUST_FAIL(find_phrase(&e, NULL, &frequency, &err), TRIVET_LIMIT, "overlap in over");
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_phrase_matches_if_its_words_can_be_placed),
        cmocka_unit_test(test_only_many_different_words_that_overlap_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
