#include "tests/differential/trial.h"
#include "api/store_modules.h"

#include "api/functions.h"
#include "sparql/algebra/inspect.h"
#include "sparql/diagnose/diagnose.h"
#include "sparql/parse/parse.h"
#include "sparql/update/update.h"
#include "store/catalog.h"
#include "store/dictionary/dictionary.h"
#include "store/tree/cursor.h"

enum { MAX_COLUMNS = 15, ROWS_SHOWN = 24, SECONDS_ALLOWED = 20 };

size_t trial_current_setting;

/* Worlds */

static term_id
stored_id(txn *t, atom a)
{
    term_id id = ID_NONE;
    trivet_error err;
    if (atom_term(a)->kind == TRIVET_BLANK) {
        while (dictionary_count(txn_dictionary(t), TAG_BLANK) <= atom_blank_number(a))
            dictionary_new_blanks(txn_dictionary(t), 1);
        return id_make(TAG_BLANK, atom_blank_number(a));
    }
    if (atom_term(a)->kind == TRIVET_TRIPLE) { /* Its blank nodes must exist. */
        stored_id(t, atom_part(a, SUBJECT));
        stored_id(t, atom_part(a, OBJECT));
    }
    if (a)
        require_ok(dictionary_intern(txn_dictionary(t), atom_term(a), &id, &err), &err);
    return id;
}

void
world_open(world *w, const model *data, unsigned block_size)
{
    *w = (world){.data = *data, .block_size = block_size};
    store_options options = {.access = TRIVET_CREATE, .block_size = block_size};
    trivet_error err;
    txn *t;
    require_ok(store_open_standard(NULL, &options, &w->store, &err), &err);
    require_ok(txn_begin_write(w->store, NULL, &t, &err), &err);
    quad quads[MODEL_MAX_FACTS];
    for (size_t i = 0; i < data->count; i++)
        for (int k = 0; k < QUAD_WIDTH; k++)
            quads[i].at[k] = stored_id(t, data->facts[i].at[k]);
    uint64_t added = 0;
    require_ok(txn_insert(t, quads, data->count, &added, &err), &err);
    for (size_t i = 0; i < data->graph_count; i++)
        require_ok(catalog_create_graph(t, stored_id(t, data->graphs[i]), &err), &err);
    require_ok(txn_commit(t, &err), &err);
    txn_free(t);
    require_ok(adjacency_open(w->store, NULL, false, &w->adjacency, &err), &err);
}

void
world_close(world *w)
{
    adjacency_close(w->adjacency);
    store_close(w->store);
}

static atom
stored_atom(dictionary_reader *reader, term_id id)
{
    term spelled;
    trivet_error err;
    require_ok(dictionary_read(reader, &id, 1, &spelled, &err), &err);
    return atom_of(&spelled);
}

static void
read_store(store *s, bool large, model *out)
{
    trivet_error err;
    txn *t;
    cursor *c;
    dictionary_reader *reader;
    term_id ids[QUAD_WIDTH][MODEL_MAX_FACTS + 1];
    term_id *columns[QUAD_WIDTH] = {ids[0], ids[1], ids[2], ids[3]};
    graph_scope everything = {.kind = SCOPE_ALL};
    key_range all_keys = key_range_of_prefix(NULL, 0);
    require_ok(txn_begin_read(s, &t, &err), &err);
    require_ok(dictionary_reader_open(txn_dictionary(t), NULL, &reader, &err), &err);
    require_ok(cursor_open(txn_order(t, ORDER_SPO), &everything, NULL, &c, &err), &err);
    require_ok(cursor_range(c, &all_keys, &err), &err);
    size_t count;
    require_ok(cursor_read(c, columns, MODEL_MAX_FACTS + 1, &count, &err), &err);
    *out = (model){.count = MIN(count, MODEL_MAX_FACTS),
                   .large = large,
                   .overflowed = count > MODEL_MAX_FACTS};
    for (size_t i = 0; i < out->count; i++)
        for (int k = 0; k < QUAD_WIDTH; k++)
            out->facts[i].at[k] = stored_atom(reader, ids[k][i]);
    require_ok(catalog_list_graphs(t, ID_NONE, ids[0], MODEL_MAX_GRAPHS + 1, &count, &err), &err);
    for (size_t i = 0; i < count; i++)
        model_create_graph(out, stored_atom(reader, ids[0][i]));
    cursor_close(c);
    dictionary_reader_close(reader);
    txn_free(t);
}

/* Running */

typedef struct {
    world *world;
    const trial *trial;
    request *request;
    arena arena;
    watch watch;
    buffer *report;
} attempt;

static eval_settings
settings_for(attempt *a, size_t index, txn *t)
{
    eval_settings s = a->trial->settings[index];
    trial_current_setting = index;
    s.txn = t;
    s.adjacency = a->world->adjacency;
    s.budget = &a->world->budget;
    s.watch = &a->watch;
    s.union_default_graph = a->trial->union_default_graph;
    return s;
}

static void
complain(attempt *a, const char *what, const char *detail)
{
    if (a->report)
        buffer_printf(a->report, "%s%s\n", what, detail);
}

static bool
released_all_memory(attempt *a)
{
    if (a->world->budget.used)
        complain(a, "memory is still charged to the query's budget", "");
    return !a->world->budget.used;
}

/* Queries */

typedef struct {
    atom cells[MAX_COLUMNS];
    uint32_t rank;
} answer_row;

typedef struct {
    answer_row *rows;
    size_t count, capacity; /* There is room for one row too many. */
} engine_answer;

static trivet_status
pull_rows(solutions *s, term_reader *reader, size_t width, engine_answer *out, trivet_error *err)
{
    while (out->count < out->capacity) {
        const batch *b;
        TRY(solutions_next(s, &b, err));
        if (!b->count)
            return error_set(err, TRIVET_INVALID, "a batch is empty");
        for (size_t i = 0; i < b->count && out->count < out->capacity; i++, out->count++)
            for (size_t j = 0; j < width; j++) {
                term spelled;
                TRY(term_reader_read(reader, &b->columns[j][i], 1, &spelled, err));
                out->rows[out->count].cells[j] = atom_of(&spelled);
            }
        term_reader_release(reader);
    }
    return TRIVET_DONE;
}

static int
by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(answer_row));
}

/* Each row must use up a solution of the rank that belongs at its position. */
static bool
is_right(attempt *a, const engine_answer *got, const naive_answer *wanted)
{
    if (got->count != wanted->count)
        return false;
    var_list columns = a->request->query.columns;
    size_t total = wanted->all.count, matched = 0;
    answer_row *allowed = allocated(arena_array(&a->arena, answer_row, total));
    answer_row *given = allocated(arena_copy(&a->arena, got->rows, got->count * sizeof *given));
    for (size_t i = 0; i < total; i++) {
        allowed[i].rank = (uint32_t)wanted->all.items[i]->rank;
        for (size_t j = 0; j < columns.count; j++)
            allowed[i].cells[j] = wanted->all.items[i]->of[columns.items[j]];
    }
    for (size_t i = 0; i < got->count; i++)
        given[i].rank = allowed[wanted->offset + i].rank;
    qsort(allowed, total, sizeof *allowed, by_bytes);
    qsort(given, got->count, sizeof *given, by_bytes);
    for (size_t i = 0; i < total && matched < got->count; i++)
        matched += by_bytes(&allowed[i], &given[matched]) == 0;
    return matched == got->count;
}

static void
print_row(attempt *a, const atom *row, bool by_variable)
{
    var_list columns = a->request->query.columns;
    buffer_put(a->report, ' ');
    for (size_t j = 0; j < columns.count; j++) {
        var_id v = columns.items[j];
        buffer_printf(a->report, " ?%s=", a->request->variables.items[v].name);
        atom_print(a->report, row[by_variable ? v : j]);
    }
    buffer_put(a->report, '\n');
}

static void
print_answers(attempt *a, const engine_answer *got, const naive_answer *wanted, const solutions *s)
{
    buffer_printf(a->report, "wanted %zu rows, such as:\n", wanted->count);
    for (size_t i = 0; i < MIN(wanted->count, ROWS_SHOWN); i++)
        print_row(a, wanted->all.items[wanted->offset + i]->of, true);
    buffer_printf(a->report, "got %zu:\n", got->count);
    for (size_t i = 0; i < MIN(got->count, ROWS_SHOWN); i++)
        print_row(a, got->rows[i].cells, false);
    if (s) {
        buffer_puts(a->report, "plan:\n");
        solutions_explain(s, false, a->report);
    }
}

static bool
engine_agrees(attempt *a, eval_settings settings, const naive_answer *wanted)
{
    engine_answer got = {.capacity = wanted->count + 1};
    got.rows = allocated(arena_array(&a->arena, answer_row, got.capacity));
    const query *q = &a->request->query;
    trivet_error err;
    term_reader *reader;
    solutions *s = NULL;
    require_ok(query_terms_open(settings.txn, settings.budget, &settings.terms, &err), &err);
    if (settings.spill_bytes)
        query_terms_spill_at(settings.terms, settings.spill_bytes);
    require_ok(term_reader_open(settings.terms, &reader, &err), &err);

    trivet_status status = solutions_open(a->request, q->pattern, q->columns, &settings, &s, &err);
    if (status == TRIVET_OK)
        status = pull_rows(s, reader, q->columns.count, &got, &err);
    if (status != TRIVET_DONE)
        complain(a, "the query failed: ", err.message);
    bool right = status == TRIVET_DONE && is_right(a, &got, wanted);
    if (!right && a->report)
        print_answers(a, &got, wanted, s);
    solutions_close(s);
    term_reader_close(reader);
    query_terms_close(settings.terms);
    return released_all_memory(a) && right;
}

static bool
is_total(const algebra *node, void *unused)
{
    (void)unused;
    return node->kind == ALGEBRA_GROUP && !node->variables.count;
}

/* A diagnosis must have findings if, and only if, there is no answer. A total over no solutions is
 * a row, but may count as no answer. */
static bool
diagnosis_agrees(attempt *a, txn *snapshot, bool has_rows)
{
    eval_settings settings = settings_for(a, 0, snapshot);
    settings.dataset = a->request->query.dataset;
    diagnosis found = {0};
    trivet_error err;
    require_ok(query_terms_open(snapshot, settings.budget, &settings.terms, &err), &err);
    bool agrees = diagnose_query(a->request, &settings, NULL, 0, &found, &err) == TRIVET_OK;
    if (!agrees) {
        complain(a, "the diagnosis failed: ", err.message);
    } else if (has_rows
                   ? found.count && !inspect_find_node(a->request->query.pattern, is_total, NULL)
                   : !found.count) {
        complain(a,
                 "the diagnosis is wrong: ", found.count ? found.findings[0].part : "no finding");
        agrees = false;
    }
    arena_free(&found.arena);
    query_terms_close(settings.terms);
    return released_all_memory(a) && agrees;
}

static verdict
try_query(attempt *a)
{
    const trial *t = a->trial;
    const variable_table *variables = &a->request->variables;
    atom *bound_atoms = allocated(arena_array(&a->arena, atom, variables->count));
    const term **bindings = allocated(arena_array(&a->arena, const term *, variables->count));
    for (size_t v = 1; v < variables->count; v++) {
        const variable_info *info = &variables->items[v];
        if (!info->hidden && !info->nested && strcmp(info->name, t->bound_name) == 0) {
            bound_atoms[v] = t->bound_value;
            bindings[v] = atom_term(t->bound_value);
        }
    }
    naive_answer wanted;
    if (naive_select(&a->arena, &a->world->data, a->request, bound_atoms, t->union_default_graph,
                     &wanted) != NAIVE_DONE ||
        (t->skip_if_empty && !wanted.count))
        return VERDICT_SKIPPED;

    trivet_error err;
    txn *snapshot;
    bool agreed = true;
    require_ok(txn_begin_read(a->world->store, &snapshot, &err), &err);
    for (size_t i = 0; agreed && i < t->setting_count; i++) {
        eval_settings settings = settings_for(a, i, snapshot);
        settings.bindings = *t->bound_name ? bindings : NULL;
        settings.dataset = a->request->query.dataset;
        agreed = engine_agrees(a, settings, &wanted);
    }
    if (agreed && t->diagnose && !*t->bound_name)
        agreed = diagnosis_agrees(a, snapshot, wanted.count);
    txn_free(snapshot);
    return !agreed ? VERDICT_DIFFERED : wanted.count ? VERDICT_AGREED : VERDICT_AGREED_EMPTY;
}

/* Updates */

static verdict
try_update(attempt *a)
{
    world *w = a->world;
    model wanted = w->data, got;
    naive_outcome outcome = naive_update(&a->arena, &wanted, a->request);
    if (outcome == NAIVE_UNDECIDED)
        return VERDICT_SKIPPED;
    if (outcome == NAIVE_REFUSED)
        wanted = w->data;

    trivet_error err;
    trivet_changes changes = {0};
    txn *t;
    require_ok(txn_begin_write(w->store, NULL, &t, &err), &err);
    uint64_t first_fresh = dictionary_count(txn_dictionary(t), TAG_BLANK);
    eval_settings settings = settings_for(a, 0, t);
    bool done = update_run(a->request, &settings, NULL, &changes, &err) == TRIVET_OK;
    if (done)
        require_ok(txn_commit(t, &err), &err);
    txn_free(t);
    read_store(w->store, wanted.large, &got);

    if (done != (outcome == NAIVE_DONE)) {
        complain(a,
                 done ? "the update should fail" : "the update failed: ", done ? "" : err.message);
    } else if (done && w->data.count + changes.added - changes.removed != got.count) {
        complain(a, "the counts of added and removed quads do not add up", "");
    } else if (model_matches(&wanted, &got, first_fresh) && released_all_memory(a)) {
        w->data = got;
        return done && changes.added + changes.removed ? VERDICT_AGREED : VERDICT_AGREED_EMPTY;
    } else if (a->report) {
        buffer_puts(a->report, "wanted:\n");
        model_print(a->report, &wanted);
        buffer_puts(a->report, "got:\n");
        model_print(a->report, &got);
    }
    return VERDICT_DIFFERED;
}

verdict
trial_run(world *w, const trial *t, buffer *report)
{
    attempt a = {.world = w, .trial = t, .report = report, .watch.limit = SECONDS_ALLOWED};
    char text[sizeof GENERATED_PROLOGUE + MAX_TEXT];
    stpcpy(stpcpy(text, GENERATED_PROLOGUE), t->text);
    parse_options options = {.expect = TRIVET_EXPECT_EITHER, .functions = &built_in_functions};
    trivet_error err;
    if (sparql_parse(span_of(text), &options, &a.request, &err) != TRIVET_OK) {
        complain(&a, "the text was refused: ", err.message);
        return VERDICT_UNPARSED;
    }
    watch_resume(&a.watch);
    verdict v = a.request->form == TRIVET_UPDATE ? try_update(&a) : try_query(&a);
    arena_free(&a.arena);
    request_free(a.request);
    return v;
}

void
trial_describe(buffer *out, const world *w, const trial *t, size_t setting)
{
    static const char *const modes[] = {"auto", "relational", "native"};
    static const char *const joins[] = {"auto", "nested-loop", "index", "merge", "hash"};
    const eval_settings *s = &t->settings[setting];
    buffer_puts(out, "data:\n");
    model_print(out, &w->data);
    buffer_printf(out, "text:\n  %s\nsettings:\n  mode=%s join=%s", t->text, modes[s->mode],
                  joins[s->join]);
    const struct {
        const char *name;
        size_t value;
    } knobs[] = {
        {"union_default_graph", t->union_default_graph},
        {"block_size", w->block_size},
        {"batch_size", s->batch_size},
        {"no_optimizing", s->no_optimizing},
        {"always_parallel, threads", s->always_parallel ? s->threads : 0},
        {"path_index_price", s->path_index_price},
        {"shuffle", s->shuffle},
        {"spill_bytes", s->spill_bytes},
        {"intern_all", s->intern_all},
        {"profile", s->profile},
    };
    for (size_t i = 0; i < COUNT_OF(knobs); i++)
        if (knobs[i].value)
            buffer_printf(out, " %s=%zu", knobs[i].name, knobs[i].value);
    if (*t->bound_name) {
        buffer_printf(out, " binding ?%s=", t->bound_name);
        atom_print(out, t->bound_value);
    }
    buffer_put(out, '\n');
}
