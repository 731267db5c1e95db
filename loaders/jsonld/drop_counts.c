#include "loaders/jsonld/drop_counts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "loaders/input.h"

enum { MAX_TALLIES = 10000, MAX_TALLY_TEXT = 160, REPORTED_TALLIES = 10 };

typedef struct drop_tally {
    span entry;
    uint64_t count;
    const char *source; /* The first by name, so that threads do not change the report. */
} drop_tally;

void
drop_counts_init(drop_counts *c, budget *b)
{
    *c = (drop_counts){.entries.text.budget = b};
    pthread_mutex_init(&c->lock, NULL);
}

void
drop_counts_free(drop_counts *c)
{
    string_table_free(&c->entries);
    mem_free(c->tallies);
    pthread_mutex_destroy(&c->lock);
}

/* NULL if there is no room for another, which leaves the loss in the total only. */
static drop_tally *
find_tally(drop_counts *c, span entry)
{
    size_t known = c->entries.count, number = string_table_find(&c->entries, entry);
    if (number != STRING_ABSENT)
        return &c->tallies[number];
    if (known == MAX_TALLIES ||
        !mem_reserve(c->entries.text.budget, &c->tallies, &c->capacity, known + 1) ||
        string_table_add(&c->entries, entry) == STRING_ABSENT)
        return NULL;
    c->tallies[known] = (drop_tally){.entry = c->entries.strings[known]};
    return &c->tallies[known];
}

void
drop_counts_add(drop_counts *c, drop_reason reason, span text, const char *source)
{
    char entry[1 + MAX_TALLY_TEXT] = {(char)reason};
    text.size = MIN(text.size, MAX_TALLY_TEXT);
    if (text.size)
        memcpy(entry + 1, text.data, text.size);
    pthread_mutex_lock(&c->lock);
    c->total++;
    drop_tally *tally = find_tally(c, (span){entry, 1 + text.size});
    if (tally) {
        tally->count++;
        if (!tally->source || strcmp(source, tally->source) < 0)
            tally->source = arena_span(&c->entries.text, span_of(source)).data;
    }
    pthread_mutex_unlock(&c->lock);
}

static int
tally_order(const void *left, const void *right)
{
    const drop_tally *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : span_compare(a->entry, b->entry);
}

static void
describe_tally(const drop_tally *tally, trivet_error *out)
{
    static const struct {
        const char *before, *after;
    } wordings[] = {
        [DROPPED_KEY] = {"the key \"", "\", to which the context gives no IRI"},
        [DROPPED_IRI] = {"triples with \"", "\", which is no well-formed absolute IRI"},
        [DROPPED_LANGUAGE] = {"a string with \"", "\", which is no well-formed language tag"},
        [DROPPED_DIRECTION] = {"the @direction of a string without a language", ""},
        [DROPPED_OUTSIDE_NODE] = {"a value or list that belongs to no node", ""},
    };
    unsigned reason = (unsigned char)tally->entry.data[0];
    buffer text = {0};
    escape_terminal(&text, (span){tally->entry.data + 1, tally->entry.size - 1});
    error_describe(out, TRIVET_INVALID, "dropped %" PRIu64 " time%s: %s%.*s%s", tally->count,
                   tally->count == 1 ? "" : "s", wordings[reason].before,
                   SPAN_ARGS(buffer_span(&text)), wordings[reason].after);
    error_name_source(out, tally->source ? tally->source : "");
    buffer_free(&text);
}

void
drop_counts_report(drop_counts *c, void (*tell)(void *context, const trivet_error *what),
                   void *context)
{
    uint64_t others = c->total;
    trivet_error line;
    if (c->entries.count)
        qsort(c->tallies, c->entries.count, sizeof *c->tallies, tally_order);
    for (size_t i = 0; i < MIN(c->entries.count, REPORTED_TALLIES); i++) {
        describe_tally(&c->tallies[i], &line);
        tell(context, &line);
        others -= c->tallies[i].count;
    }
    error_describe(&line, TRIVET_INVALID, "dropped %" PRIu64 " more: %" PRIu64 " in all", others,
                   c->total);
    if (others)
        tell(context, &line);
}
