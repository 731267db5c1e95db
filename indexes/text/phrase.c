/* A run is a word with those that are attached to it, and is known by the number of its first word.
 * Each word's `next` points to the occurrence that is being tried. */
#include "indexes/text/phrase.h"

enum { STEPS_PER_WATCH = 1 << 20, TRIES_MAX = 100000 };

typedef uint32_t run_set;
_Static_assert(NEAR_WORDS_MAX <= 32, "a run_set has a bit for each word");

typedef struct {
    scorer *scorer;
    scored_term *words;
    size_t count;

    /* Only for a phrase with a slop. */
    run_set runs;
    uint8_t lengths[NEAR_WORDS_MAX]; /* By run. */
    uint8_t kinds[NEAR_WORDS_MAX];   /* By word: the first word that has the same occurrences. */
    unsigned tries_left;
} phrase_search;

static bool
may_go_on(scorer *s, size_t steps)
{
    if ((s->steps += steps) >= STEPS_PER_WATCH && s->status == TRIVET_OK) {
        s->steps = 0;
        s->status = watch_check(s->watch, s->err);
    }
    return s->status == TRIVET_OK;
}

static inline int64_t
position_of(const scored_term *word)
{
    return word->positions[word->next];
}

/* Moves the words on to where they first stand in a row, starting between the two positions. */
static inline bool
seek_run(scored_term *words, size_t length, int64_t first, int64_t last)
{
    for (size_t i = 0; i < length && first <= last;) {
        scored_term *word = &words[i];
        while (word->next < word->frequency && position_of(word) < first + (int64_t)i)
            word->next++;
        if (word->next == word->frequency)
            return false;
        int64_t implied = position_of(word) - (int64_t)i;
        i = i == 0 || implied == first ? i + 1 : 0;
        first = implied;
    }
    return first <= last;
}

/* Runs that want the same words */

static bool
have_same_occurrences(const scored_term *a, const scored_term *b)
{
    return a->frequency == b->frequency &&
           memcmp(a->positions, b->positions, a->frequency * sizeof *a->positions) == 0;
}

static void
describe_runs(phrase_search *p, const search_term *sought)
{
    for (size_t i = 0, run = 0; i < p->count; i++) {
        run = sought[i].is_attached ? run : i;
        p->runs |= (run_set)1 << run;
        p->lengths[run]++;
        while (p->kinds[i] < i && !have_same_occurrences(&p->words[p->kinds[i]], &p->words[i]))
            p->kinds[i]++;
    }
}

/* Runs with the same occurrences can trade places, so they need only be tried in one order. */
static bool
follows_equal_run(const phrase_search *p, run_set unplaced, int run)
{
    for (int other = 0; other < run; other++)
        if (unplaced >> other & 1 && p->lengths[other] == p->lengths[run] &&
            memcmp(&p->kinds[other], &p->kinds[run], p->lengths[run]) == 0 &&
            position_of(&p->words[other]) <= position_of(&p->words[run]))
            return true;
    return false;
}

static bool
may_try_again(phrase_search *p)
{
    scorer *s = p->scorer;
    if (s->status == TRIVET_OK && !p->tries_left--)
        s->status = error_set(s->err, TRIVET_LIMIT,
                              "the words that are sought near one another overlap in over %d ways",
                              TRIES_MAX);
    return may_go_on(s, p->count);
}

/* Gives each run words of its own, from `first_free` on, that imply a start of at most
 * `last_start`.
 *
 * Runs are placed from left to right, each as early as it can be. There is a choice only among
 * those that overlap the one that would end soonest, as any other leaves room for that one before
 * it. This is Giffler and Thompson's rule for scheduling jobs, which is NP-hard in general. */
static bool
place_runs(phrase_search *p, run_set unplaced, int64_t first_free, int64_t last_start)
{
    int64_t soonest_end = INT64_MAX;
    for (run_set rest = unplaced; rest; rest &= rest - 1) {
        int run = __builtin_ctz(rest);
        if (!seek_run(&p->words[run], p->lengths[run], first_free, last_start + run))
            return false;
        soonest_end = MIN(soonest_end, position_of(&p->words[run]) + p->lengths[run]);
    }
    uint32_t before[NEAR_WORDS_MAX] = {0};
    for (size_t i = 0; i < p->count; i++)
        before[i] = p->words[i].next;
    for (run_set rest = unplaced; rest; rest &= rest - 1) {
        int run = __builtin_ctz(rest);
        int64_t position = position_of(&p->words[run]);
        if (position >= soonest_end || follows_equal_run(p, unplaced, run))
            continue;
        if (!may_try_again(p))
            return false;
        if (place_runs(p, unplaced ^ (run_set)1 << run, position + p->lengths[run], last_start))
            return true;
        for (size_t i = 0; i < p->count; i++)
            p->words[i].next = before[i];
    }
    return !unplaced;
}

/* Counting matches */

typedef struct {
    int64_t earliest, latest;
} start_range;

/* Moves each run on until it implies at least that start. Returns false at the literal's end. */
static bool
seek_starts(phrase_search *p, int64_t least, start_range *out)
{
    *out = (start_range){INT64_MAX, INT64_MIN};
    for (size_t run = 0, length; run < p->count; run += length) {
        length = p->runs ? p->lengths[run] : 1;
        if (!seek_run(&p->words[run], length, least + (int64_t)run, INT64_MAX))
            return false;
        int64_t start = position_of(&p->words[run]) - (int64_t)run;
        *out = (start_range){MIN(out->earliest, start), MAX(out->latest, start)};
    }
    return true;
}

double
phrase_frequency(scorer *s, const clause *phrase, bool *marks)
{
    phrase_search p = {s, s->terms + phrase->first_term, .count = phrase->term_count};
    for (size_t i = 0; i < p.count; i++)
        p.words[i].next = 0;
    if (phrase->slop)
        describe_runs(&p, s->query->terms + phrase->first_term);

    double frequency = 0;
    start_range starts;
    for (int64_t least = -(int64_t)p.count;
         may_go_on(s, p.count) && seek_starts(&p, least, &starts);) {
        least = starts.latest - phrase->slop;
        if (starts.earliest < least)
            continue;
        p.tries_left = TRIES_MAX;
        if (p.runs && !place_runs(&p, p.runs, 0, starts.earliest + phrase->slop)) {
            least = starts.earliest + 1;
            continue;
        }
        seek_starts(&p, least, &starts); /* Placing the runs may have moved some. */
        frequency += 1.0 / (double)(1 + starts.latest - starts.earliest);
        for (size_t i = 0; i < p.count; p.words[i++].next++)
            if (marks)
                marks[position_of(&p.words[i])] = true;
    }
    return frequency;
}
