/* CONSTRUCT: the template, filled in for each solution, as a set of legal triples. */
#include "base/hash.h"
#include "sparql/results/rows.h"
#include "sparql/results/triple_set.h"

/* Templates up to this size are searched, pair by pair, for triples that cannot repeat. */
enum { ANALYSED_TEMPLATE_MAX = 256 };

typedef struct {
    enum { PART_CONSTANT, PART_COLUMN, PART_BLANK } kind;
    uint64_t value; /* The id, the column, or which of the template's blank nodes. */
} part;

typedef struct {
    part at[GRAPH];
    bool unique; /* Nothing else yields what it yields, so the set need not remember that. */
} template_triple;

typedef struct {
    graph_rows graph;
    const eval_settings *settings;
    template_triple *template;
    size_t template_size, blank_count;
    term_reader *reader;
    triple_set seen;

    const batch *input;
    size_t row, step; /* The solution, and the triple of the template, that come next. */
    term_id first_blank;
    bool input_ended;
} construct;

/* Filling in */

static trivet_status
kind_of(construct *c, term_id id, trivet_term_kind *out, trivet_error *err)
{
    id_tag tag = id_tag_of(id);
    *out = tag == TAG_IRI                               ? TRIVET_IRI
           : tag == TAG_BLANK || tag == TAG_LOCAL_BLANK ? TRIVET_BLANK
                                                        : TRIVET_LITERAL;
    if (tag != TAG_LOCAL)
        return TRIVET_OK;
    term local;
    TRY(term_reader_read(c->reader, &id, 1, &local, err));
    *out = local.kind;
    term_reader_release(c->reader);
    return TRIVET_OK;
}

static term_id
fill_part(const construct *c, part p)
{
    switch (p.kind) {
    case PART_COLUMN:
        return c->input->columns[p.value][c->row];
    case PART_BLANK:
        return c->first_blank + c->row * c->blank_count + p.value;
    default:
        return p.value;
    }
}

static void
emit(construct *c, const triple *t)
{
    for (size_t i = 0; i < GRAPH; i++)
        c->graph.columns[i][c->graph.batch.count] = t->at[i];
    c->graph.batch.count++;
}

static trivet_status
fill_triple(construct *c, const template_triple *pattern, trivet_error *err)
{
    triple t;
    for (size_t i = 0; i < GRAPH; i++)
        if ((t.at[i] = fill_part(c, pattern->at[i])) == ID_NONE)
            return TRIVET_OK;
    trivet_term_kind subject, predicate;
    TRY(kind_of(c, t.at[SUBJECT], &subject, err));
    TRY(kind_of(c, t.at[PREDICATE], &predicate, err));
    bool wanted = subject != TRIVET_LITERAL && predicate == TRIVET_IRI;
    if (wanted && !pattern->unique)
        TRY(triple_set_add(&c->seen, &t, &wanted, err));
    if (wanted)
        emit(c, &t);
    return TRIVET_OK;
}

static trivet_status
pull_solutions(construct *c, trivet_error *err)
{
    trivet_status status = solutions_next(c->graph.rows.solutions, &c->input, err);
    c->input_ended = status == TRIVET_DONE;
    if (status != TRIVET_OK)
        return c->input_ended ? TRIVET_OK : status;
    c->row = 0;
    if (c->blank_count)
        c->first_blank =
            query_terms_new_blanks(c->settings->terms, c->input->count * c->blank_count);
    return TRIVET_OK;
}

static trivet_status
fill_from_solutions(construct *c, trivet_error *err)
{
    if (!c->input || c->row == c->input->count)
        TRY(pull_solutions(c, err));
    while (!c->input_ended && c->row < c->input->count && c->graph.batch.count < BATCH_MAX) {
        TRY(fill_triple(c, &c->template[c->step], err));
        if (++c->step == c->template_size) {
            c->step = 0;
            c->row++;
        }
    }
    return TRIVET_OK;
}

static trivet_status
fill_from_put_off(construct *c, trivet_error *err)
{
    while (c->graph.batch.count < BATCH_MAX) {
        triple t;
        trivet_status status = triple_set_next_put_off(&c->seen, c->settings->watch, &t, err);
        if (status != TRIVET_OK)
            return status == TRIVET_DONE && c->graph.batch.count ? TRIVET_OK : status;
        emit(c, &t);
    }
    return TRIVET_OK;
}

static trivet_status
construct_next(rows *r, const batch **out, trivet_error *err)
{
    construct *c = (construct *)r;
    *out = &c->graph.batch;
    for (c->graph.batch.count = 0; !c->graph.batch.count;) {
        TRY(watch_check(c->settings->watch, err));
        TRY(c->input_ended ? fill_from_put_off(c, err) : fill_from_solutions(c, err));
    }
    return TRIVET_OK;
}

static void
construct_close(rows *r)
{
    construct *c = (construct *)r;
    triple_set_free(&c->seen);
    term_reader_close(c->reader);
}

/* Which triples cannot repeat */

static bool
may_coincide(const template_triple *a, const template_triple *b)
{
    for (size_t i = 0; i < GRAPH; i++) {
        part x = a->at[i], y = b->at[i];
        if ((x.kind == PART_BLANK) != (y.kind == PART_BLANK) ||
            (x.kind == y.kind && x.kind != PART_COLUMN && x.value != y.value))
            return false;
    }
    return true;
}

static bool
mentions(const quad_pattern *pattern, var_id variable)
{
    return pattern->at[SUBJECT].variable == variable || pattern->at[OBJECT].variable == variable ||
           pattern->at[PREDICATE].variable == variable;
}

/* The solutions of a basic graph pattern differ in some variable of it, so a triple that has them
 * all is different for each. */
static bool
tells_solutions_apart(const quad_pattern *pattern, const algebra *where)
{
    while (where->kind == ALGEBRA_FILTER || where->kind == ALGEBRA_ORDER ||
           where->kind == ALGEBRA_SLICE)
        where = where->inputs[0];
    if (where->kind != ALGEBRA_BGP)
        return false;
    for (size_t i = 0; i < where->patterns.count; i++)
        for (size_t k = 0; k < GRAPH; k++) {
            var_id variable = where->patterns.items[i].at[k].variable;
            if (variable != VAR_NONE && !mentions(pattern, variable))
                return false;
        }
    return true;
}

static void
mark_unique_triples(construct *c, const query *q)
{
    for (size_t i = 0; i < c->template_size; i++) {
        template_triple *t = &c->template[i];
        t->unique = t->at[SUBJECT].kind == PART_BLANK || t->at[OBJECT].kind == PART_BLANK ||
                    tells_solutions_apart(&q->construct.items[i], q->pattern);
        for (size_t k = 0; k < c->template_size && t->unique; k++)
            t->unique = k == i || !may_coincide(t, &c->template[k]);
    }
}

/* Opening */

typedef struct {
    const eval_settings *settings;
    string_table blanks;
    var_list columns;
    size_t *column_after; /* By var_id: one more than its column, or 0. */
} template_compiler;

static trivet_status
compile_part(template_compiler *compiler, slot s, part *out, trivet_error *err)
{
    if (s.constant && s.constant->kind == TRIVET_BLANK) {
        *out = (part){PART_BLANK, string_table_add(&compiler->blanks, s.constant->text)};
        return out->value == STRING_ABSENT ? out_of_memory(compiler->settings->budget, err)
                                           : TRIVET_OK;
    }
    const term *constant = slot_constant(s, compiler->settings);
    if (constant) {
        out->kind = PART_CONSTANT;
        return query_terms_intern(compiler->settings->terms, constant, &out->value, err);
    }
    if (!compiler->column_after[s.variable]) {
        compiler->columns.items[compiler->columns.count++] = s.variable;
        compiler->column_after[s.variable] = compiler->columns.count;
    }
    *out = (part){PART_COLUMN, compiler->column_after[s.variable] - 1};
    return TRIVET_OK;
}

static trivet_status
compile_template(construct *c, const request *r, arena *a, var_list *columns, trivet_error *err)
{
    template_compiler compiler = {
        .settings = c->settings,
        .blanks.text.budget = a->budget,
        .columns.items = arena_array(a, var_id, r->variables.count),
        .column_after = arena_array(a, size_t, r->variables.count),
    };
    c->template_size = r->query.construct.count;
    c->template = arena_array(a, template_triple, c->template_size);
    if (!compiler.columns.items || !compiler.column_after || !c->template)
        return out_of_memory(a->budget, err);
    trivet_status status = TRIVET_OK;
    for (size_t i = 0; i < c->template_size; i++)
        for (size_t k = 0; k < GRAPH && status == TRIVET_OK; k++)
            status = compile_part(&compiler, r->query.construct.items[i].at[k],
                                  &c->template[i].at[k], err);
    c->blank_count = compiler.blanks.count;
    *columns = compiler.columns;
    string_table_free(&compiler.blanks);
    return status;
}

trivet_status
rows_open_construct(const request *r, const eval_settings *settings, arena *a, rows **out,
                    trivet_error *err)
{
    construct *c = arena_new(a, construct);
    if (!c)
        return out_of_memory(a->budget, err);
    c->graph.rows = (rows){.next = construct_next, .close = construct_close};
    c->settings = settings;
    c->seen = (triple_set){.budget = settings->budget,
                           .table_limit = settings->spill_bytes ? settings->spill_bytes : SIZE_MAX};
    *out = &c->graph.rows;

    var_list columns;
    TRY(graph_rows_init(&c->graph, GRAPH, a, err));
    TRY(term_reader_open(settings->terms, &c->reader, err));
    TRY(compile_template(c, r, a, &columns, err));
    c->input_ended = c->template_size == 0;
    if (c->template_size <= ANALYSED_TEMPLATE_MAX)
        mark_unique_triples(c, &r->query);
    eval_settings comparing = *settings;
    comparing.intern_all = true;
    return solutions_open(r, r->query.pattern, columns, &comparing, &c->graph.rows.solutions, err);
}
