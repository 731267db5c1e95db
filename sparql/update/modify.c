/* DELETE and INSERT with WHERE. The templates are filled in with the ids of the WHERE clause's
 * solutions, some of which are local to the query. Local terms are added to the dictionary only
 * after evaluation has ended, because its threads read the dictionary. */
#include <assert.h>
#include <inttypes.h>

#include "base/hash.h"
#include "sparql/algebra/graph_alias.h"
#include "sparql/results/template.h"
#include "sparql/update/updater.h"
#include "store/catalog.h"
#include "store/dictionary/triple_terms.h"

enum { QUADS_PER_CHECK = 4096, LONG_TEMPLATE = 64 };

typedef struct {
    template_part (*quads)[QUAD_WIDTH];
    size_t count;
} quad_template;

typedef struct {
    updater *updater;
    eval_settings settings;
    arena arena;
    template_compiler compiler;
    quad_template remove, insert;
    solutions *where;
    /* The ids of the graphs' aliases, or ID_NONE if no template can name them. */
    term_id default_alias, union_alias;

    term_reader *reader;
    term_id first_stored_blank; /* Stands for local blank node 0; ID_NONE until needed. */
    /* A cache of the local terms that have been added to the dictionary. */
    struct {
        term_id local, stored;
    } recent[64];
} modification;

/* Compiling templates */

static trivet_status
compile_template(modification *m, quad_patterns quads, const term *with, quad_template *out,
                 trivet_error *err)
{
    if (!(out->quads = arena_alloc(&m->arena, quads.count, sizeof *out->quads)))
        return out_of_memory(m->arena.budget, err);
    for (; out->count < quads.count; out->count++) {
        quad_pattern pattern = quads.items[out->count];
        if (!pattern.at[GRAPH].variable && !pattern.at[GRAPH].constant)
            pattern.at[GRAPH].constant = with;
        for (int position = 0; position < QUAD_WIDTH; position++)
            TRY(template_compile_part(&m->compiler, pattern.at[position],
                                      &out->quads[out->count][position], err));
    }
    return TRIVET_OK;
}

static bool
has_graph(const quad_template *template)
{
    for (size_t i = 0; i < template->count; i++)
        if (template->quads[i][GRAPH].kind != PART_CONSTANT || template->quads[i][GRAPH].value)
            return true;
    return false;
}

static trivet_status
intern_alias(modification *m, term name, term_id *out, trivet_error *err)
{
    graph_alias alias;
    TRY(graph_alias_find(m->settings.txn, &name, &alias, err));
    return alias == ALIAS_NONE ? TRIVET_OK : query_terms_intern(m->settings.terms, &name, out, err);
}

static trivet_status
compile_templates(modification *m, const update_operation *op, trivet_error *err)
{
    updater *u = m->updater;
    size_t variables = u->request->variables.count;
    size_t slots = (op->remove.count + op->insert.count) * QUAD_WIDTH;
    if (!u->column_numbers)
        u->column_numbers = mem_calloc(m->arena.budget, variables, sizeof *u->column_numbers);
    m->compiler.columns.items = arena_array(&m->arena, var_id, MIN(variables, slots));
    if (!u->column_numbers || !m->compiler.columns.items)
        return out_of_memory(m->arena.budget, err);

    m->compiler.settings = &m->settings;
    m->compiler.column_numbers = u->column_numbers;
    TRY(compile_template(m, op->remove, op->with, &m->remove, err));
    TRY(compile_template(m, op->insert, op->with, &m->insert, err));
    for (size_t i = 0; i < m->compiler.columns.count; i++)
        u->column_numbers[m->compiler.columns.items[i]] = 0;
    if (!has_graph(&m->remove) && !has_graph(&m->insert))
        return TRIVET_OK;
    TRY(intern_alias(m, term_iri(SPAN(DEFAULT_GRAPH_ALIAS)), &m->default_alias, err));
    return intern_alias(m, term_iri(SPAN(UNION_GRAPH_ALIAS)), &m->union_alias, err);
}

/* Filling in the templates */

/* Returns false if a variable is unbound. `blanks` is the first of this solution's new nodes. */
static bool
fill_quad(const template_part *parts, const batch *rows, size_t row, term_id blanks, quad *out)
{
    for (int position = 0; position < QUAD_WIDTH; position++) {
        out->at[position] = template_fill_part(parts[position], rows, row, blanks);
        if (out->at[position] == ID_NONE && parts[position].kind == PART_COLUMN)
            return false;
    }
    return true;
}

static bool
has_local_id(const quad *q)
{
    return id_is_local(q->at[SUBJECT]) || id_is_local(q->at[PREDICATE]) ||
           id_is_local(q->at[OBJECT]) || id_is_local(q->at[GRAPH]);
}

static trivet_status
queue_quad(modification *m, quad_queue *queue, quad q, trivet_error *err)
{
    if (q.at[GRAPH] == m->default_alias)
        q.at[GRAPH] = ID_NONE;
    else if (q.at[GRAPH] != ID_NONE && q.at[GRAPH] == m->union_alias)
        return graph_alias_refuse_union(err);
    bool cannot_be_stored = queue == &m->updater->removals && has_local_id(&q);
    return cannot_be_stored ? TRIVET_OK : quad_queue_add(queue, q, err);
}

static trivet_status
queue_changes(modification *m, const batch *rows, trivet_error *err)
{
    size_t blank_count = m->compiler.blank_labels.count;
    term_id blanks = query_terms_new_blanks(m->settings.terms, rows->count * blank_count);
    for (size_t row = 0; row < rows->count; row++, blanks += blank_count) {
        quad q;
        for (size_t i = 0; i < m->remove.count; i++)
            if (fill_quad(m->remove.quads[i], rows, row, blanks, &q))
                TRY(queue_quad(m, &m->updater->removals, q, err));
        for (size_t i = 0; i < m->insert.count; i++)
            if (fill_quad(m->insert.quads[i], rows, row, blanks, &q))
                TRY(queue_quad(m, &m->updater->insertions, q, err));
        if (m->remove.count + m->insert.count > LONG_TEMPLATE)
            TRY(watch_check(m->settings.watch, err));
    }
    return watch_check(m->settings.watch, err);
}

static trivet_status
evaluate(modification *m, const algebra *where, trivet_error *err)
{
    TRY(solutions_open(m->updater->request, where, m->compiler.columns, &m->settings, &m->where,
                       err));
    const batch *rows;
    trivet_status status;
    while ((status = solutions_next(m->where, &rows, err)) == TRIVET_OK)
        TRY(queue_changes(m, rows, err));
    solutions_close(m->where);
    m->where = NULL;
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

/* Inserting */

static trivet_status
is_iri(modification *m, term_id id, bool *out, trivet_error *err)
{
    term local = {0};
    if (id_tag_of(id) == TAG_LOCAL)
        TRY(term_reader_read(m->reader, &id, 1, &local, err));
    *out = id_tag_of(id) == TAG_IRI || local.kind == TRIVET_IRI;
    return TRIVET_OK;
}

/* A loaded file may have named a graph by a blank node, but an update cannot make such a graph. */
static trivet_status
is_graph_name(modification *m, term_id id, bool *out, trivet_error *err)
{
    uint64_t size;
    if (id_tag_of(id) == TAG_BLANK) {
        TRY(txn_apply_deferred(m->settings.txn, err));
        return catalog_graph(m->settings.txn, id, out, &size, err);
    }
    *out = true;
    return id == ID_NONE ? TRIVET_OK : is_iri(m, id, out, err);
}

static trivet_status
is_legal(modification *m, const quad *q, bool *out, trivet_error *err)
{
    id_tag subject = id_tag_of(q->at[SUBJECT]);
    TRY(is_iri(m, q->at[PREDICATE], out, err));
    if (*out && subject != TAG_BLANK && subject != TAG_LOCAL_BLANK)
        TRY(is_iri(m, q->at[SUBJECT], out, err));
    return *out ? is_graph_name(m, q->at[GRAPH], out, err) : TRIVET_OK;
}

static trivet_status make_stored(modification *m, term_id *id, trivet_error *err);

/* A blank node in a triple term may be one that the WHERE clause has made. */
static trivet_status
store_part(void *context, const term *part, term_id *out, trivet_error *err)
{
    modification *m = context;
    if (part->kind != TRIVET_BLANK)
        return dictionary_intern(txn_dictionary(m->settings.txn), part, out, err);
    TRY(query_terms_intern(m->settings.terms, part, out, err));
    return make_stored(m, out, err);
}

__attribute__((noinline)) static trivet_status
store_local_term(modification *m, term_id id, term_id *out, trivet_error *err)
{
    term local;
    TRY(term_reader_read(m->reader, &id, 1, &local, err));
    dictionary *d = txn_dictionary(m->settings.txn);
    if (local.kind == TRIVET_TRIPLE)
        return triple_terms_resolve(d, &local, &(part_resolver){store_part, m, true}, out, err);
    return dictionary_intern(d, &local, out, err);
}

/* Replaces a local id by a stored one, adding its term to the dictionary. */
static inline trivet_status
make_stored(modification *m, term_id *id, trivet_error *err)
{
    assert(!m->where); /* No thread of the evaluation still reads the dictionary. */
    if (id_tag_of(*id) == TAG_LOCAL_BLANK) {
        if (m->first_stored_blank == ID_NONE) {
            uint64_t made = id_payload(query_terms_new_blanks(m->settings.terms, 0));
            m->first_stored_blank = dictionary_new_blanks(txn_dictionary(m->settings.txn), made);
        }
        *id = m->first_stored_blank + id_payload(*id);
    } else if (id_is_local(*id)) {
        size_t place = hash_word(0, *id) % COUNT_OF(m->recent);
        if (m->recent[place].local != *id) {
            TRY(store_local_term(m, *id, &m->recent[place].stored, err));
            m->recent[place].local = *id;
        }
        *id = m->recent[place].stored;
    } else if (id_tag_of(*id) == TAG_BLANK &&
               id_payload(*id) >= dictionary_count(txn_dictionary(m->settings.txn), TAG_BLANK)) {
        return error_set(err, TRIVET_INVALID, "the store has no blank node _:b%" PRIu64,
                         id_payload(*id));
    }
    return TRIVET_OK;
}

static trivet_status
insert_legal_quads(void *context, quad *quads, size_t count, trivet_error *err)
{
    modification *m = context;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if ((i + 1) % QUADS_PER_CHECK == 0)
            TRY(watch_check(m->settings.watch, err));
        bool legal;
        TRY(is_legal(m, &quads[i], &legal, err));
        for (int position = 0; legal && position < QUAD_WIDTH; position++)
            TRY(make_stored(m, &quads[i].at[position], err));
        if (legal)
            quads[kept++] = quads[i];
        term_reader_release(m->reader);
    }
    return updater_insert(m->updater, quads, kept, err);
}

/* The operation */

static bool
names_graphs(const dataset_clause *dataset)
{
    return dataset->default_count || dataset->named_count;
}

static trivet_status
choose_dataset(eval_settings *settings, const update_operation *op, trivet_error *err)
{
    if (names_graphs(&settings->dataset) && (op->with || names_graphs(&op->using)))
        return error_set(err, TRIVET_INVALID,
                         "an update with WITH or USING cannot also be given using-graph-uri or "
                         "using-named-graph-uri");
    if (names_graphs(&op->using))
        settings->dataset = op->using;
    else
        settings->with = op->with;
    return TRIVET_OK;
}

static trivet_status
modify(modification *m, const update_operation *op, trivet_error *err)
{
    updater *u = m->updater;
    m->settings.intern_all = true;
    TRY(choose_dataset(&m->settings, op, err));
    TRY(query_terms_open(m->settings.txn, m->settings.budget, &m->settings.terms, err));
    TRY(compile_templates(m, op, err));
    TRY(evaluate(m, op->where, err));
    TRY(quad_queue_drain(&u->removals, updater_remove, u, err));
    TRY(term_reader_open(m->settings.terms, &m->reader, err));
    return quad_queue_drain(&u->insertions, insert_legal_quads, m, err);
}

trivet_status
updater_modify(updater *u, const update_operation *op, trivet_error *err)
{
    modification m = {.updater = u,
                      .settings = *u->settings,
                      .arena.budget = u->settings->budget,
                      .compiler.blank_labels.text.budget = u->settings->budget};
    m.settings.terms = NULL;
    trivet_status status = modify(&m, op, err);
    solutions_close(m.where);
    term_reader_close(m.reader);
    query_terms_close(m.settings.terms);
    string_table_free(&m.compiler.blank_labels);
    arena_free(&m.arena);
    return status;
}
