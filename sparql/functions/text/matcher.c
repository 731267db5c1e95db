/* Turns the strings that a text search finds into rows.
 *
 * Each left row gives some *starts*: its subject, whose strings are then tested; or its literal, if
 * that passes the test; or else the hits of a whole search. The rows are the quads of each start,
 * which are read for one property after another. */
#include "base/hash.h"
#include "sparql/functions/text/finder.h"
#include "store/tree/key_scan.h"

enum { QUADS_AT_ONCE = 64, STEPS_PER_CALL = 1024 };

typedef struct {
    matcher base;
    const text_call *call;
    const eval_settings *settings;
    string_finder finder;
    arena memory;
    matcher_input search, subject, literal;
    size_t columns[TEXT_OUTPUTS], graph_column;
    term_id *properties; /* Distinct. If there are none, any will do. */
    size_t property_count;
    graph_scope scope;
    cursor *cursors[ORDER_COUNT];
    uint64_t limit; /* Of rows. Under GRAPH ?g, it is for each graph. */

    const batch *left;
    size_t next_row;
    term_id only_start; /* ID_NONE if the starts are the hits. */
    bool from_subject;
    size_t next_range, range_count;
    uint64_t rows_given;
    string_table graphs; /* Numbers the graphs' ids, for `rows_in_graph`. */
    uint64_t *rows_in_graph;
    size_t graph_capacity;

    index_order order; /* Of the current range. */
    float score, interned_score;
    term_id score_id;
    bool range_goes_on;
    index_key keys[QUADS_AT_ONCE];
    size_t next_key, key_count;
} text_matcher;

static size_t
ranges_per_start(const text_matcher *m)
{
    return MAX(m->property_count, 1);
}

/* Points a cursor at the quads of a subject or a literal, under the n-th property. */
static trivet_status
open_range(text_matcher *m, term_id start, size_t n, trivet_error *err)
{
    m->order = m->from_subject ? ORDER_SPO : m->property_count ? ORDER_POS : ORDER_OSP;
    term_id property = m->property_count ? m->properties[n] : ID_NONE;
    index_key key = key_of_quad(&(quad){{start, property, start}}, m->order);
    key_range range = key_range_of_prefix(key.column, m->property_count ? 2 : 1);
    if (!m->cursors[m->order])
        TRY(cursor_open(txn_order(m->settings->txn, m->order), &m->scope, m->finder.counters,
                        &m->cursors[m->order], err));
    m->range_goes_on = true;
    return cursor_range(m->cursors[m->order], &range, err);
}

static trivet_status
has_quad(void *context, term_id literal, bool *out, trivet_error *err)
{
    text_matcher *m = context;
    size_t found = 0;
    for (size_t n = 0; !found && n < ranges_per_start(m); n++) {
        TRY(open_range(m, literal, n, err));
        TRY(cursor_read(m->cursors[m->order], (term_id *[KEY_WIDTH]){0}, 1, &found, err));
    }
    m->range_goes_on = false;
    *out = found;
    return TRIVET_OK;
}

static trivet_status
known_value(text_matcher *m, matcher_input input, term_id *out, trivet_error *err)
{
    *out = matcher_input_at(input, m->left, m->next_row - 1);
    return term_reader_intern(m->finder.reader, out, 1, err);
}

static trivet_status
begin_row(text_matcher *m, trivet_error *err)
{
    string_finder *f = &m->finder;
    term_id subject, literal;
    m->next_range = m->range_count = m->rows_given = 0;
    string_table_free(&m->graphs);
    TRY(string_finder_set_search(f, matcher_input_at(m->search, m->left, m->next_row - 1), err));
    TRY(known_value(m, m->subject, &subject, err));
    TRY(known_value(m, m->literal, &literal, err));
    m->from_subject = subject && !literal;
    m->only_start = literal ? literal : subject;
    if (!f->search)
        return TRIVET_OK;

    size_t starts = 1;
    if (literal) {
        TRY(string_finder_test(f, literal, err));
        starts = f->matched;
        m->score = f->score;
    } else if (!subject) {
        /* The best string of one graph may rank anywhere among those of all graphs. */
        bool needs_all = m->limit == NO_LIMIT || m->graph_column != NO_COLUMN;
        TRY(string_finder_find(f, needs_all ? ALL_HITS : m->limit, has_quad, m, err));
        starts = f->hits.count;
    }
    m->range_count = starts * ranges_per_start(m);
    return TRIVET_OK;
}

static trivet_status
begin_range(text_matcher *m, trivet_error *err)
{
    size_t start = m->next_range / ranges_per_start(m), n = m->next_range++ % ranges_per_start(m);
    if (m->only_start)
        return open_range(m, m->only_start, n, err);
    m->score = hit_score(&m->finder.hits, start);
    return open_range(m, hit_id(&m->finder.hits, start), n, err);
}

static trivet_status
read_quads(text_matcher *m, trivet_error *err)
{
    /* Where the rows are strings, one quad shows that the string is in use. */
    size_t wanted = m->call->variant == FIND_TRIPLES ? QUADS_AT_ONCE : 1;
    m->next_key = 0;
    TRY(cursor_read_keys(m->cursors[m->order], m->keys, wanted, &m->key_count, err));
    m->range_goes_on = m->key_count == QUADS_AT_ONCE;
    return TRIVET_OK;
}

static void
end_row(text_matcher *m)
{
    m->next_key = m->key_count = m->next_range = m->range_count = 0;
    m->range_goes_on = false;
}

/* Counts a row, and tells whether it is within the limit. */
static trivet_status
count_row(text_matcher *m, term_id graph, bool *is_within, trivet_error *err)
{
    if (m->graph_column == NO_COLUMN) {
        if (++m->rows_given == m->limit)
            end_row(m);
        return TRIVET_OK;
    }
    size_t known = m->graphs.count;
    size_t number = string_table_add(&m->graphs, (span){(const char *)&graph, sizeof graph});
    if (number == STRING_ABSENT ||
        !mem_reserve(m->memory.budget, &m->rows_in_graph, &m->graph_capacity, known + 1))
        return out_of_memory(m->memory.budget, err);
    m->rows_in_graph[number] = number == known ? 1 : m->rows_in_graph[number] + 1;
    *is_within = m->rows_in_graph[number] <= m->limit;
    return TRIVET_OK;
}

static bool
is_needed(const text_matcher *m, const matches *out, unsigned output)
{
    return m->columns[output] != NO_COLUMN && out->columns[m->columns[output]];
}

/* Ranked rows often have the score of the row before. */
static trivet_status
intern_score(text_matcher *m, trivet_error *err)
{
    if (m->score == m->interned_score)
        return TRIVET_OK;
    m->interned_score = m->score;
    char text[NUMBER_TEXT_MAX];
    xsd_number n = number_real(XSD_FLOAT, m->score);
    term score = term_literal(number_spell(&n, text), SPAN(XSD_NS "float"));
    return query_terms_intern(m->settings->terms, &score, &m->score_id, err);
}

static trivet_status
put_row(text_matcher *m, quad q, matches *out, trivet_error *err)
{
    bool is_row = true;
    if (m->from_subject) {
        TRY(string_finder_test(&m->finder, q.at[OBJECT], err));
        is_row = m->finder.matched;
        m->score = m->finder.score;
    }
    if (is_row && m->limit != NO_LIMIT && !m->only_start)
        TRY(count_row(m, q.at[GRAPH], &is_row, err));
    if (!is_row)
        return TRIVET_OK;

    if (is_needed(m, out, OUT_SCORE))
        TRY(intern_score(m, err));
    term_id values[TEXT_OUTPUTS] = {[OUT_SUBJECT] = q.at[SUBJECT],
                                    [OUT_SCORE] = m->score_id,
                                    [OUT_LITERAL] = q.at[OBJECT],
                                    [OUT_GRAPH] =
                                        graph_is_named(q.at[GRAPH]) ? q.at[GRAPH] : ID_NONE,
                                    [OUT_PROPERTY] = q.at[PREDICATE]};
    if (is_needed(m, out, OUT_LITERAL) && m->call->highlight)
        TRY(string_finder_show(&m->finder, q.at[OBJECT], OUT_LITERAL, &values[OUT_LITERAL], err));
    if (is_needed(m, out, OUT_OFFSETS))
        TRY(string_finder_show(&m->finder, q.at[OBJECT], OUT_OFFSETS, &values[OUT_OFFSETS], err));
    for (unsigned i = 0; i < TEXT_OUTPUTS; i++)
        matches_set(out, m->columns[i], values[i]);
    matches_set(out, m->graph_column, q.at[GRAPH]);
    out->left_rows[out->count++] = (uint32_t)(m->next_row - 1);
    return TRIVET_OK;
}

/* A filter's candidates only spare it work, so a string that is known already just passes. */
static trivet_status
take_left_row(text_matcher *m, matches *out, trivet_error *err)
{
    size_t row = m->next_row++;
    term_id known = matcher_input_at(m->literal, m->left, row);
    if (m->call->variant != FIND_CANDIDATES || known == ID_NONE)
        return begin_row(m, err);
    matches_set(out, m->columns[OUT_LITERAL], known);
    out->left_rows[out->count++] = (uint32_t)row;
    return TRIVET_OK;
}

static trivet_status
text_matcher_next(matcher *base, matches *out, trivet_error *err)
{
    text_matcher *m = (text_matcher *)base;
    for (size_t step = 0; step < STEPS_PER_CALL && out->count < out->capacity; step++) {
        if (m->next_row && matches_is_settled(out, m->next_row - 1))
            end_row(m);
        if (m->next_key < m->key_count)
            TRY(put_row(m, quad_of_key(&m->keys[m->next_key++], m->order), out, err));
        else if (m->range_goes_on)
            TRY(read_quads(m, err));
        else if (m->next_range < m->range_count)
            TRY(begin_range(m, err));
        else if (m->next_row < m->left->count)
            TRY(take_left_row(m, out, err));
        else
            return out->count ? TRIVET_OK : TRIVET_DONE;
    }
    return TRIVET_OK;
}

static trivet_status
text_matcher_start(matcher *base, const batch *left, trivet_error *err)
{
    (void)err;
    text_matcher *m = (text_matcher *)base;
    end_row(m);
    m->left = left;
    m->next_row = 0;
    return TRIVET_OK;
}

static void
text_matcher_close(matcher *base)
{
    text_matcher *m = (text_matcher *)base;
    string_finder_close(&m->finder);
    for (unsigned order = 0; order < ORDER_COUNT; order++)
        cursor_close(m->cursors[order]);
    string_table_free(&m->graphs);
    mem_free(m->rows_in_graph);
    arena_free(&m->memory);
    mem_free(m);
}

/* Opening */

static trivet_status
open_start(text_matcher *m, const matcher_setup *setup, unsigned output, matcher_input *out,
           trivet_error *err)
{
    slot argument = m->call->arguments[output];
    *out = (matcher_input){.column = NO_COLUMN};
    if (!text_call_can_start_from(m->call, output))
        return TRIVET_OK;
    if (argument.constant)
        return query_terms_intern(m->settings->terms, argument.constant, &out->constant, err);
    out->column = column_of(setup->left, argument.variable);
    return TRIVET_OK;
}

static trivet_status
open_properties(text_matcher *m, trivet_error *err)
{
    call_arguments written = m->call->properties;
    if (!(m->properties = arena_array(&m->memory, term_id, written.count)))
        return out_of_memory(m->memory.budget, err);
    for (size_t i = 0; i < written.count; i++) {
        term_id *id = &m->properties[m->property_count];
        TRY(query_terms_intern(m->settings->terms, written.items[i].constant, id, err));
        size_t same = 0;
        while (m->properties[same] != *id)
            same++;
        m->property_count += same == m->property_count;
    }
    return TRIVET_OK;
}

trivet_status
text_matcher_open(const table_call *written, const matcher_setup *setup, matcher **out,
                  trivet_error *err)
{
    const text_call *call = written->state;
    budget *b = setup->settings->budget;
    text_matcher *m = mem_calloc(b, 1, sizeof *m);
    if (!m)
        return out_of_memory(b, err);
    *out = &m->base;
    m->base = (matcher){
        .start = text_matcher_start, .next = text_matcher_next, .close = text_matcher_close};
    m->call = call;
    m->settings = setup->settings;
    m->memory.budget = m->graphs.text.budget = b;
    for (unsigned i = 0; i < TEXT_OUTPUTS; i++)
        m->columns[i] = column_of(setup->right, call->outputs[i]);
    m->graph_column = column_of(setup->right, setup->graph_variable);
    unsigned hidden = CONCLUSION_GRAPHS & ~(m->settings->no_inference ? 0U : INFERRED_GRAPHS);
    m->scope =
        call->variant == FIND_TRIPLES ? setup->scope : (graph_scope){SCOPE_ALL, .left_out = hidden};
    m->scope.merged &= !call->outputs[OUT_GRAPH];
    m->limit = call->limit;
    if (written->greatest && written->greatest == call->outputs[OUT_SCORE])
        m->limit = MIN(m->limit, written->greatest_count);

    TRY(string_finder_open(&m->finder, call, setup, err));
    m->search.column = NO_COLUMN;
    if (call->search.variable)
        TRY(matcher_input_open(setup, written, call->search, &m->search, err));
    TRY(open_start(m, setup, OUT_SUBJECT, &m->subject, err));
    TRY(open_start(m, setup, OUT_LITERAL, &m->literal, err));
    return open_properties(m, err);
}
