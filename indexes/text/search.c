#include "indexes/text/search.h"

#include <math.h>
#include <stdlib.h>

#include "indexes/text/postings.h"
#include "indexes/text/segment_search.h"
#include "indexes/text/text_index.h"
#include "indexes/text/unused.h"

typedef struct {
    term_id *items;
    size_t count, capacity;
} id_list;

struct text_search {
    txn *txn;
    const text_query *query;
    work_counters *counters, ignored_counters;
    segment_reader index;
    text_tester tester;
    dictionary_reader *strings;
    arena memory;

    bool is_scored, is_prepared;
    term_lists *lists;            /* For each segment, an item for each term. */
    id_list unindexed[TEXT_TAGS]; /* The matches among the strings that have no segment. */
    text_totals totals;
};

trivet_status
text_search_open(txn *t, const text_query *query, bool is_scored, budget *b, const watch *w,
                 work_counters *counters, text_search **out, trivet_error *err)
{
    text_search *s = mem_alloc(b, sizeof *s);
    if (!s)
        return out_of_memory(b, err);
    *s = (text_search){t, query, counters ? counters : &s->ignored_counters, .memory.budget = b,
                       .is_scored = is_scored};
    trivet_status status = segment_reader_open(&s->index, t, b, w, counters, err);
    if (status == TRIVET_OK)
        status = text_tester_init(&s->tester, query, b, w, err);
    if (status == TRIVET_OK)
        status = dictionary_reader_open(txn_dictionary(t), b, &s->strings, err);
    if (status == TRIVET_OK &&
        !(s->lists =
              arena_array(&s->memory, term_lists, s->index.segment_count * query->term_count)))
        status = out_of_memory(b, err);
    if (status == TRIVET_OK)
        *out = s;
    else
        text_search_close(s);
    return status;
}

void
text_search_close(text_search *s)
{
    if (!s)
        return;
    segment_reader_close(&s->index);
    text_tester_free(&s->tester);
    dictionary_reader_close(s->strings);
    arena_free(&s->memory);
    for (unsigned i = 0; i < TEXT_TAGS; i++)
        mem_free(s->unindexed[i].items);
    mem_free(s);
}

/* Looking terms up */

typedef struct {
    text_search *search;
    size_t term_number;
    term_lists *found;
} term_lookup;

static trivet_status
take_entry_if_matching(void *context, const vocabulary_entry *entry, trivet_error *err)
{
    const term_lookup *lookup = context;
    text_search *s = lookup->search;
    const search_term *t = &s->query->terms[lookup->term_number];
    bool matches = entry->flags & ENTRY_IS_WORD && search_term_matches(t, entry->text);
    if (!matches && t->kind == TERM_WORD && entry->flags & ENTRY_IS_STEM) {
        span stem;
        if (entry->stemmer >= STEMMER_COUNT)
            return segment_damaged(&s->index, err);
        TRY(text_tester_stem(&s->tester, lookup->term_number, entry->stemmer, &stem, err));
        matches = span_equal(stem, entry->text);
    }
    term_lists *found = lookup->found;
    /* A word may be found both by its text and by its stem. */
    for (size_t i = 0; matches && t->kind == TERM_WORD && i < found->count; i++)
        matches = found->items[i].offset != entry->list.offset;
    if (!matches)
        return TRIVET_OK;
    if (!arena_grow(&s->memory, &found->items, &found->capacity, found->count + 1,
                    sizeof *found->items))
        return out_of_memory(s->memory.budget, err);
    found->items[found->count++] = entry->list;
    return TRIVET_OK;
}

static term_lists *
lists_of(const text_search *s, const segment *in)
{
    return &s->lists[(size_t)(in - s->index.segments) * s->query->term_count];
}

static trivet_status
look_up_term(text_search *s, const segment *in, size_t term_number, trivet_error *err)
{
    const search_term *t = &s->query->terms[term_number];
    term_lookup lookup = {s, term_number, &lists_of(s, in)[term_number]};
    span texts[STEMMER_COUNT] = {search_term_prefix(t)};
    size_t count = 1;
    for (unsigned stemmer = 1; t->kind == TERM_WORD && stemmer < STEMMER_COUNT; stemmer++) {
        if (!(in->stemmers >> stemmer & 1))
            continue;
        TRY(text_tester_stem(&s->tester, term_number, stemmer, &texts[count], err));
        size_t same = 0;
        while (!span_equal(texts[same], texts[count]))
            same++;
        count += same == count;
    }
    lookup.found->count = 0;
    for (size_t i = 0; i < count; i++)
        TRY(segment_each_entry(&s->index, in, texts[i], t->kind == TERM_WORD,
                               take_entry_if_matching, &lookup, err));
    return watch_check(s->index.watch, err);
}

static uint64_t
documents_in(const term_lists *lists)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < lists->count; i++)
        sum += lists->items[i].documents;
    return sum;
}

/* Reading the strings that have no segment */

static id_range
unindexed_range(const text_search *s, id_tag tag)
{
    return (id_range){segment_reader_end(&s->index, tag),
                      id_make(tag, dictionary_count(txn_dictionary(s->txn), tag))};
}

static trivet_status
test_unindexed(void *context, term_id id, const term *string, trivet_error *err)
{
    text_search *s = context;
    id_list *found = &s->unindexed[id_tag_of(id) - FIRST_TEXT_TAG];
    bool matches;
    double score;
    TRY(text_tester_test(&s->tester, string, &matches, &score, err));
    s->totals.strings++;
    s->totals.words += s->tester.analyzer.word_count;
    s->counters->comparisons++;
    if (!matches)
        return TRIVET_OK;
    if (!mem_reserve(s->memory.budget, &found->items, &found->capacity, found->count + 1))
        return out_of_memory(s->memory.budget, err);
    found->items[found->count++] = id;
    return TRIVET_OK;
}

static trivet_status
scan_unindexed(text_search *s, trivet_error *err)
{
    cursor *objects;
    TRY(cursor_open(txn_order(s->txn, ORDER_OSP), NULL, s->counters, &objects, err));
    memset(s->tester.forms_matched, 0, s->query->term_count * sizeof *s->tester.forms_matched);
    trivet_status status = TRIVET_OK;
    for (id_tag tag = FIRST_TEXT_TAG; tag <= LAST_TEXT_TAG && status == TRIVET_OK; tag++)
        status = strings_scan(s->strings, objects, unindexed_range(s, tag), s->index.watch,
                              test_unindexed, s, err);
    cursor_close(objects);
    return status;
}

/* Statistics */

/* Intersects a list with the unused strings, each side skipping to the other's next. */
static trivet_status
count_unused(text_search *s, const segment *in, posting_cursor *list, uint64_t *count,
             trivet_error *err)
{
    enum { IDS_AT_ONCE = 64 };
    cursor *unused = s->index.cursors[TABLE_OF_UNUSED];
    TRY(cursor_range(unused, &(key_range){{{in->first}}, {{in->first + in->strings - 1, ID_MAX}}},
                     err));
    size_t read = IDS_AT_ONCE;
    for (uint32_t document = 0;
         read == IDS_AT_ONCE && postings_seek(list, document) != NO_DOCUMENT;) {
        term_id ids[IDS_AT_ONCE];
        TRY(watch_check(s->index.watch, err));
        TRY(cursor_seek(unused, &(index_key){{in->first + list->document}}, err));
        TRY(cursor_read(unused, (term_id *[KEY_WIDTH]){ids}, IDS_AT_ONCE, &read, err));
        for (size_t i = 0; i < read; i++) {
            document = (uint32_t)(ids[i] - in->first);
            *count += postings_seek(list, document) == document;
        }
    }
    return TRIVET_OK;
}

/* Adds the documents of a list that some quad uses. */
static trivet_status
count_in_use(text_search *s, const segment *in, posting_list list, uint64_t *documents,
             trivet_error *err)
{
    *documents += list.documents;
    if (!tree_size(s->index.tables[TABLE_OF_UNUSED]))
        return TRIVET_OK;
    posting_source source = {&s->index, in, TRIVET_OK, err};
    posting_cursor c;
    uint64_t unused = 0;
    postings_open(&c, &source, list, NULL);
    trivet_status status = count_unused(s, in, &c, &unused, err);
    postings_close(&c);
    *documents -= unused;
    return source.status != TRIVET_OK ? source.status : status;
}

static trivet_status
count_in_segment(text_search *s, const segment *in, uint64_t *documents, trivet_error *err)
{
    const term_lists *lists = lists_of(s, in);
    s->totals.strings += in->strings;
    s->totals.words += in->words;
    for (size_t i = 0; i < s->query->term_count; i++)
        for (size_t k = 0; k < lists[i].count; k++)
            TRY(count_in_use(s, in, lists[i].items[k], &documents[i], err));
    return TRIVET_OK;
}

/* A string with several forms of a term counts once for each, as that needs no list to be read. */
static trivet_status
weigh_terms(text_search *s, trivet_error *err)
{
    uint64_t *documents = s->tester.forms_matched;
    text_totals unused = {0};
    for (size_t i = 0; i < s->index.segment_count; i++)
        TRY(count_in_segment(s, &s->index.segments[i], documents, err));
    if (s->index.segment_count)
        TRY(unused_totals(s->index.tables[TABLE_OF_UNUSED], s->index.cursors[TABLE_OF_UNUSED],
                          &unused, err));
    double strings = (double)(s->totals.strings - unused.strings);
    double words = (double)(s->totals.words - unused.words);
    s->tester.scorer.mean_length = MAX(words, 1) / MAX(strings, 1);
    for (size_t i = 0; i < s->query->term_count; i++) {
        double having = MIN((double)documents[i], strings);
        s->tester.scorer.terms[i].weight =
            s->query->terms[i].boost * log(1 + (strings - having + 0.5) / (having + 0.5));
    }
    return TRIVET_OK;
}

/* Searching */

static trivet_status
prepare(text_search *s, trivet_error *err)
{
    if (s->is_prepared)
        return TRIVET_OK;
    s->is_prepared = true;
    for (size_t i = 0; i < s->index.segment_count; i++)
        for (size_t k = 0; k < s->query->term_count; k++)
            TRY(look_up_term(s, &s->index.segments[i], k, err));
    TRY(scan_unindexed(s, err));
    return s->is_scored ? weigh_terms(s, err) : TRIVET_OK;
}

trivet_status
text_search_tester(text_search *s, bool needs_statistics, text_tester **out, trivet_error *err)
{
    *out = &s->tester;
    return needs_statistics ? prepare(s, err) : TRIVET_OK;
}

trivet_status
text_search_most_hits(text_search *s, uint64_t *out, trivet_error *err)
{
    TRY(prepare(s, err));
    *out = 0;
    for (size_t i = 0; i < s->index.segment_count * s->query->term_count; i++)
        *out += documents_in(&s->lists[i]);
    for (unsigned i = 0; i < TEXT_TAGS; i++)
        *out += s->unindexed[i].count;
    return TRIVET_OK;
}

/* The matches are read a second time, because the scan ends before the weights are known. */
static trivet_status
offer_unindexed(text_search *s, term_id id, hit_list *hits, trivet_error *err)
{
    double score = 1;
    if (s->is_scored) {
        term string;
        bool matches;
        TRY(watch_check(s->index.watch, err));
        dictionary_reader_release(s->strings);
        TRY(dictionary_read(s->strings, &id, 1, &string, err));
        TRY(text_tester_test(&s->tester, &string, &matches, &score, err));
    }
    return hit_list_offer(hits, id, score, err);
}

trivet_status
text_search_find(text_search *s, hit_list *hits, trivet_error *err)
{
    TRY(prepare(s, err));
    const segment *segments = s->index.segments;
    size_t next = 0;
    for (id_tag tag = FIRST_TEXT_TAG; tag <= LAST_TEXT_TAG; tag++) {
        for (; next < s->index.segment_count && id_tag_of(segments[next].first) == tag; next++)
            TRY(segment_search(&s->index, &segments[next], lists_of(s, &segments[next]),
                               &s->tester.scorer, hits, &s->counters->comparisons, err));
        const id_list *unindexed = &s->unindexed[tag - FIRST_TEXT_TAG];
        for (size_t i = 0; i < unindexed->count; i++)
            TRY(offer_unindexed(s, unindexed->items[i], hits, err));
    }
    return TRIVET_OK;
}

/* Estimating */

enum { SHORTEST_COUNTED_PREFIX = 3 };

/* The share of the strings that a term is assumed to match, from how many letters it fixes. */
static double
guess_share(const search_term *t)
{
    return MAX(pow(0.25, (double)t->folded.size - 2), 0.001);
}

static trivet_status
estimate_term(text_search *s, size_t number, text_estimate *e, double *matches, trivet_error *err)
{
    const search_term *t = &s->query->terms[number];
    size_t prefix = search_term_prefix(t).size;
    double indexed = e->strings - e->unindexed_strings, share = MIN(guess_share(t), 1);
    if (indexed > 0 && (t->kind == TERM_WORD || prefix >= SHORTEST_COUNTED_PREFIX)) {
        share = 0;
        FOR_EACH (in, s->index.segments, s->index.segment_count) {
            TRY(look_up_term(s, in, number, err));
            share += (double)documents_in(&lists_of(s, in)[number]) / indexed;
        }
    } else if (indexed > 0) {
        e->vocabulary_entries += (double)tree_size(s->index.tables[TABLE_OF_WORDS]) *
                                 VOCABULARY_BLOCK_ENTRIES * pow(0.1, (double)prefix);
    }
    e->postings += share * indexed;
    *matches = share * e->strings;
    return TRIVET_OK;
}

/* Words that are sought together mostly do occur together, so the rarest decides. */
static trivet_status
estimate_clause(text_search *s, const clause *c, text_estimate *e, double *matches,
                trivet_error *err)
{
    double rarest = INFINITY, sum = 0, part;
    for (size_t i = 0; !c->children && i < c->term_count; i++) {
        TRY(estimate_term(s, c->first_term + i, e, &part, err));
        rarest = MIN(rarest, part);
    }
    for (const clause *child = c->children; child; child = child->next) {
        TRY(estimate_clause(s, child, e, &part, err));
        rarest = child->role == CLAUSE_MUST ? MIN(rarest, part) : rarest;
        sum += child->role == CLAUSE_SHOULD ? part : 0;
    }
    *matches = MIN(isinf(rarest) ? sum : rarest, e->strings);
    return TRIVET_OK;
}

trivet_status
text_search_estimate(text_search *s, text_estimate *out, trivet_error *err)
{
    *out = (text_estimate){0};
    for (id_tag tag = FIRST_TEXT_TAG; tag <= LAST_TEXT_TAG; tag++) {
        id_range range = unindexed_range(s, tag);
        out->strings += (double)id_payload(range.end);
        out->unindexed_strings += (double)(range.end - range.first);
    }
    return estimate_clause(s, s->query->root, out, &out->matches, err);
}
