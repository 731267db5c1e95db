#include "shacl/lookups.h"

#include "sparql/algebra/inspect.h"

enum { FROM = 1, TO, BY, VARIABLE_COUNT };
enum { FEW_CLASSES = 512 };

static variable_info variables[VARIABLE_COUNT] = {
    {"", .hidden = true}, {.name = "from"}, {.name = "to"}, {.name = "by"}};
static const request bare_request = {.variables = {variables, VARIABLE_COUNT}};

trivet_status
lookup_solutions(const eval_settings *settings, const request *r, const algebra *pattern,
                 var_list columns, batch_visitor visit, void *context, trivet_error *err)
{
    TRY(watch_check(settings->watch, err));
    trivet_status status = solutions_visit(r, pattern, columns, settings, visit, context, err);
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

static trivet_status
add_keys(void *list, const batch *rows, trivet_error *err)
{
    return pair_list_add(list, rows->columns[0], NULL, rows->count, err);
}

typedef struct {
    pair_list *list;
    size_t most;
} bounded_pairs;

static trivet_status
add_pairs(void *context, const batch *rows, trivet_error *err)
{
    const bounded_pairs *pairs = context;
    TRY(pair_list_add(pairs->list, rows->columns[0], rows->columns[1], rows->count, err));
    return pairs->list->count > pairs->most ? TRIVET_DONE : TRIVET_OK;
}

typedef struct {
    algebra pattern;
    const node_set *among; /* The values of the first column; NULL: any. */
    var_list columns;
    bool distinct;
} question;

static algebra
table_of(const node_set *nodes, var_id *variable)
{
    return (algebra){
        ALGEBRA_VALUES,
        .values = {.variables = {variable, 1}, .ids = nodes->ids, .rows = nodes->count}};
}

static trivet_status
ask(const eval_settings *settings, question q, batch_visitor visit, void *context,
    trivet_error *err)
{
    if (q.among && !q.among->count)
        return TRIVET_OK;
    algebra table = q.among ? table_of(q.among, q.columns.items) : (algebra){0};
    algebra join = {ALGEBRA_JOIN, .inputs = (algebra *[]){&table, &q.pattern}, .count = 2};
    algebra *whole = q.among ? &join : &q.pattern;
    algebra project = {ALGEBRA_PROJECT, .inputs = &whole, .count = 1, .variables = q.columns};
    algebra distinct = {ALGEBRA_DISTINCT, .inputs = (algebra *[]){&project}, .count = 1};
    return lookup_solutions(settings, &bare_request, q.distinct ? &distinct : whole, q.columns,
                            visit, context, err);
}

static algebra
path_pattern(const path *route, slot to)
{
    return (algebra){ALGEBRA_PATH, .path = route,
                     .ends.at = {[SUBJECT] = {.variable = FROM}, [OBJECT] = to}};
}

trivet_status
lookup_values(const eval_settings *settings, node_set starts, const path *route, size_t most,
              pair_list *out, trivet_error *err)
{
    /* SPARQL's empty path matches only the nodes of the graph, and a focus node need not be one. */
    if (inspect_path_is_nullable(route))
        TRY(pair_list_add(out, starts.ids, starts.ids, starts.count, err));
    question q = {path_pattern(route, (slot){.variable = TO}),
                  &starts,
                  {(var_id[]){FROM, TO}, 2},
                  .distinct = route->kind != PATH_LINK && route->kind != PATH_INVERSE};
    return ask(settings, q, add_pairs, &(bounded_pairs){out, most}, err);
}

static trivet_status
add_bounded_keys(void *context, const batch *rows, trivet_error *err)
{
    const bounded_pairs *keys = context;
    TRY(add_keys(keys->list, rows, err));
    return keys->list->count > keys->most ? TRIVET_DONE : TRIVET_OK;
}

/* Stops once it has more than `most`. */
static trivet_status
lookup_starts(const eval_settings *settings, const path *route, const term *end, size_t most,
              arena *a, node_set *out, trivet_error *err)
{
    question q = {path_pattern(route, (slot){.constant = end}), .columns = {(var_id[]){FROM}, 1}};
    pair_list found = {.budget = a->budget};
    trivet_status status = ask(settings, q, add_bounded_keys, &(bounded_pairs){&found, most}, err);
    if (status == TRIVET_OK)
        status = pair_list_take_keys(&found, a, out, err);
    pair_list_free(&found);
    return status;
}

/* The subclasses are listed first. If the planner had to guess how many there are, it would often
 * read every rdf:type triple for each shape. But if they far outnumber the nodes to be tested, it
 * is quicker to go up from those. */
trivet_status
lookup_instances(const eval_settings *settings, const term *class, const node_set *among,
                 pair_list *out, trivet_error *err)
{
    if (among && !among->count)
        return TRIVET_OK;
    term type_iri = term_iri(SPAN(RDF_NS "type"));
    term subclass_iri = term_iri(SPAN(RDFS_NS "subClassOf"));
    path type = {PATH_LINK, .iri = &type_iri}, subclass = {PATH_LINK, .iri = &subclass_iri};
    path subclasses = {PATH_ZERO_OR_MORE, .parts = (path *[]){&subclass}, .count = 1};
    path upwards = {PATH_SEQUENCE, .parts = (path *[]){&type, &subclasses}, .count = 2};
    arena memory = {.budget = settings->budget};
    node_set classes = {0};
    size_t most = among ? FEW_CLASSES + among->count : SIZE_MAX;
    trivet_status status =
        lookup_starts(settings, &subclasses, class, most, &memory, &classes, err);

    algebra table = table_of(&classes, (var_id[]){TO});
    algebra typed = path_pattern(&type, (slot){.variable = TO});
    algebra joined = {ALGEBRA_JOIN, .inputs = (algebra *[]){&table, &typed}, .count = 2};
    /* A class without subclasses is a constant, whose instances the planner can count. */
    question q = {classes.count > most ? path_pattern(&upwards, (slot){.constant = class})
                  : classes.count == 1 ? path_pattern(&type, (slot){.constant = class})
                                       : joined,
                  among, .columns = {(var_id[]){FROM}, 1}};
    if (status == TRIVET_OK)
        status = ask(settings, q, add_keys, out, err);
    arena_free(&memory);
    return status;
}

trivet_status
lookup_ends(const eval_settings *settings, const term *predicate, unsigned position,
            const node_set *among, pair_list *out, trivet_error *err)
{
    path link = {PATH_LINK, .iri = predicate};
    question q = {path_pattern(&link, (slot){.variable = TO}),
                  among,
                  {(var_id[]){position == SUBJECT ? FROM : TO}, 1},
                  .distinct = true};
    return ask(settings, q, add_keys, out, err);
}

static algebra
any_triple(void)
{
    static quad_pattern triple = {{{.variable = FROM}, {.variable = BY}, {.variable = TO}}};
    return (algebra){ALGEBRA_BGP, .patterns = {&triple, 1}};
}

trivet_status
lookup_predicates(const eval_settings *settings, pair_list *out, trivet_error *err)
{
    question q = {any_triple(), NULL, {(var_id[]){BY}, 1}, .distinct = true};
    return ask(settings, q, add_keys, out, err);
}

trivet_status
lookup_triples(const eval_settings *settings, node_set subjects, batch_visitor visit, void *context,
               trivet_error *err)
{
    question q = {any_triple(), &subjects, .columns = {(var_id[]){FROM, BY, TO}, 3}};
    return ask(settings, q, visit, context, err);
}
