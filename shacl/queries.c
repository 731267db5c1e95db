/* Parses a query of the shapes, checks the restrictions on it, and binds its variables. Values and
 * paths go into the algebra, and never into the text. */
#include <inttypes.h>

#include "rdf/iri.h"
#include "shacl/compiler.h"
#include "shacl/prebinding.h"
#include "sparql/algebra/inspect.h"
#include "sparql/parse/parse.h"

/* The value of $shapesGraph. */
#define SHAPES_GRAPH_IRI "urn:trivet:shapes"

typedef struct {
    compiler *compiler;
    const query_source *source;
    shape_query *query;
    node_list declarations; /* The values of sh:declare. */
    trivet_status status;   /* Of a walk over the pattern. */
} query_compiler;

#define ill_formed_query(q, ...) ill_formed((q)->compiler, (q)->source->owner->node, __VA_ARGS__)

/* Parsing */

static trivet_status
gather_declarations(query_compiler *q)
{
    compiler *c = q->compiler;
    node_list declarers = shapes_graph_closure(
        &c->graph, node_values(q->source->executable, SH_prefixes), OWL_imports);
    for (size_t i = 0; i < declarers.count; i++) {
        node_list own = node_values(declarers.items[i], SH_declare);
        for (size_t j = 0; j < own.count; j++) {
            shape_node *name, *iri;
            TRY(compiler_single(c, own.items[j], SH_prefix, &name));
            TRY(compiler_single(c, own.items[j], SH_namespace, &iri));
            if (!name || !iri || !node_is_string(name) || iri->term.kind == TRIVET_BLANK ||
                !iri_is_absolute(iri->term.text) || !iri_is_writable(iri->term.text))
                return ill_formed(c, declarers.items[i],
                                  "each sh:declare needs a string as its sh:prefix, and the text "
                                  "of an absolute IRI as its sh:namespace");
            node_list_add(c->arena, &q->declarations, own.items[j]);
        }
    }
    return compiler_memory(c);
}

static prefix_lookup
find_prefix(void *context, span name, span *iri)
{
    const query_compiler *q = context;
    prefix_lookup found = PREFIX_UNKNOWN;
    for (size_t i = 0; i < q->declarations.count; i++) {
        const shape_node *declaration = q->declarations.items[i];
        span namespace = node_value(declaration, SH_namespace)->term.text;
        if (!span_equal(node_value(declaration, SH_prefix)->term.text, name))
            continue;
        if (found == PREFIX_FOUND && !span_equal(*iri, namespace))
            return PREFIX_AMBIGUOUS;
        found = PREFIX_FOUND;
        *iri = namespace;
    }
    if (found == PREFIX_FOUND)
        return found;
    const prefix_map *known = q->compiler->shapes->prefixes;
    size_t number = string_table_find(&known->names, name);
    if (number >= q->compiler->shapes->own_prefixes)
        return PREFIX_UNKNOWN;
    *iri = known->namespaces.strings[number];
    return PREFIX_FOUND;
}

static trivet_status
parse(query_compiler *q)
{
    compiler *c = q->compiler;
    const char *property = word_name(q->source->form);
    shape_node *text;
    TRY(compiler_single(c, q->source->executable, q->source->form, &text));
    if (!text || !node_is_string(text))
        return ill_formed_query(q, "its query must be a string, as the value of sh:%s", property);
    TRY(gather_declarations(q));
    parse_options options = {TRIVET_EXPECT_QUERY,
                             .max_depth = c->shapes->options->max_depth,
                             .find_prefix = find_prefix,
                             .context = q,
                             .functions = c->shapes->functions,
                             .parent_budget = c->arena->budget};
    trivet_status status = sparql_parse(text->term.text, &options, &q->query->request, c->err);
    if (status == TRIVET_SYNTAX)
        return ill_formed_query(q, "line %" PRIu64 ", column %" PRIu64 " of sh:%s: %s",
                                c->err->line, c->err->column, property, c->err->message);
    TRY(status);
    q->query->next = c->shapes->queries;
    c->shapes->queries = q->query;
    const request *r = q->query->request;
    q->query->pattern = r->query.pattern;
    if (r->form != (q->source->form == SH_ask ? TRIVET_ASK : TRIVET_SELECT))
        return ill_formed_query(q, "sh:%s holds another form of query", property);
    if (r->query.dataset.default_count || r->query.dataset.named_count)
        return unsupported(c, q->source->owner->node, "its query has a FROM");
    return TRIVET_OK;
}

void
shape_set_free(shape_set *shapes)
{
    for (; shapes->queries; shapes->queries = shapes->queries->next)
        request_free(shapes->queries->request);
}

/* Variables */

static bool
is_named(const query_compiler *q, var_id variable, span name)
{
    const variable_info *info = &q->query->request->variables.items[variable];
    return !info->hidden && span_equal(span_of(info->name), name);
}

/* The outermost query's variable of this name, which is added if need be. VAR_NONE without memory.
 */
static var_id
outer_variable(query_compiler *q, span name)
{
    variable_table *table = &q->query->request->variables;
    for (var_id variable = 1; variable < table->count; variable++)
        if (is_named(q, variable, name) && !table->items[variable].nested)
            return variable;
    variable_info *longer = arena_array(q->compiler->arena, variable_info, table->count + 1);
    if (!longer)
        return VAR_NONE;
    memcpy(longer, table->items, table->count * sizeof *longer);
    longer[table->count] = (variable_info){.name = arena_span(q->compiler->arena, name).data};
    if (!longer[table->count].name)
        return VAR_NONE;
    table->items = longer;
    return (var_id)table->count++;
}

static trivet_status
choose_columns(query_compiler *q)
{
    arena *a = q->compiler->arena;
    var_bag columns = {.arena = a};
    var_bag_add(&columns, outer_variable(q, SPAN("this")));
    if (q->source->form == SH_ask)
        var_bag_add(&columns, outer_variable(q, SPAN("value")));
    TRY(compiler_memory(q->compiler));
    q->query->table = (algebra){ALGEBRA_VALUES, .values.variables = columns.list};
    var_list projected = q->query->request->query.columns;
    var_id this = columns.list.items[0];
    if (q->source->is_target && !var_set_has(var_set_of(a, projected), this))
        return ill_formed_query(q, "the query of its sh:target must select ?this");
    for (size_t i = 0; i < projected.count && !q->source->is_target; i++)
        if (projected.items[i] != this)
            var_bag_add(&columns, projected.items[i]);
    q->query->columns = columns.list;
    return compiler_memory(q->compiler);
}

/* The node of the shapes that the variable is pre-bound to, or NULL. */
static const shape_node *
bound_node(const query_compiler *q, var_id variable)
{
    const query_source *source = q->source;
    for (size_t i = 0; i < source->argument_count; i++)
        if (source->arguments[i].value && is_named(q, variable, source->arguments[i].name))
            return source->arguments[i].value;
    return is_named(q, variable, SPAN("currentShape")) ? source->owner->node : NULL;
}

/* A parameter that the query does not mention still gets a variable, for the messages. */
static trivet_status
bind_constants(query_compiler *q)
{
    static const term graph_name = {TRIVET_IRI,
                                    .text = {SHAPES_GRAPH_IRI, sizeof SHAPES_GRAPH_IRI - 1}};
    const query_source *source = q->source;
    for (size_t i = 0; i < source->argument_count; i++)
        outer_variable(q, source->arguments[i].name);
    outer_variable(q, SPAN("currentShape"));
    size_t count = q->query->request->variables.count;
    const term **bindings = q->query->bindings =
        arena_array(q->compiler->arena, const term *, count);
    TRY(compiler_memory(q->compiler));
    for (var_id variable = 1; variable < count; variable++) {
        const shape_node *node = bound_node(q, variable);
        if (node)
            bindings[variable] = &node->term;
        else if (is_named(q, variable, SPAN("shapesGraph")))
            bindings[variable] = &graph_name;
    }
    return TRIVET_OK;
}

/* The restrictions of pre-binding */

/* Whether the variable has the name of one whose value differs from row to row. */
static bool
varies(const query_compiler *q, var_id variable)
{
    return is_named(q, variable, SPAN("this")) ||
           (q->source->form == SH_ask && is_named(q, variable, SPAN("value")));
}

static const char *
broken_restriction(const query_compiler *q, const algebra *node)
{
    switch (node->kind) {
    case ALGEBRA_MINUS:
        return "have MINUS; write FILTER NOT EXISTS";
    case ALGEBRA_VALUES:
        return "have VALUES; write FILTER with IN";
    case ALGEBRA_SERVICE:
        return "have SERVICE";
    case ALGEBRA_EXTEND:
        return varies(q, node->variable) || q->query->bindings[node->variable]
                   ? "assign to a pre-bound variable with AS"
                   : NULL;
    case ALGEBRA_PROJECT:
        for (size_t i = 0; i < node->variables.count; i++)
            if (node->variables.items[i] == q->query->columns.items[0])
                return NULL;
        return "have a SELECT that leaves out $this";
    default:
        return NULL;
    }
}

static bool
breaks_restriction(const algebra *node, void *q)
{
    return broken_restriction(q, node) != NULL;
}

static trivet_status
check_restrictions(query_compiler *q)
{
    const algebra *found = inspect_find_node(q->query->pattern, breaks_restriction, q);
    if (found)
        return ill_formed_query(q, "SHACL does not let its query %s", broken_restriction(q, found));
    const variable_table *table = &q->query->request->variables;
    for (var_id variable = 1; variable < table->count; variable++)
        if (varies(q, variable) && table->items[variable].nested)
            return ill_formed_query(
                q, "SHACL does not let its query have a SELECT that leaves out $%s",
                table->items[variable].name);
    return TRIVET_OK;
}

/* $PATH. The request is this query's own, so the walks from here on change it in place. */

static bool
replace_path_variable(const algebra *visited, void *context)
{
    query_compiler *q = context;
    arena *a = q->compiler->arena;
    algebra *node = (algebra *)visited;
    size_t paths = 0, total = node->kind == ALGEBRA_BGP ? node->patterns.count : 0;
    for (size_t i = 0; i < total; i++)
        paths += is_named(q, node->patterns.items[i].at[PREDICATE].variable, SPAN("PATH"));
    if (!paths)
        return false;
    algebra *parts = arena_array(a, algebra, paths + 1);
    algebra join = {ALGEBRA_JOIN, .inputs = arena_array(a, algebra *, paths + 1)};
    if (a->failed)
        return true;
    parts[0] = (algebra){ALGEBRA_BGP, .patterns.items = node->patterns.items};
    join.inputs[join.count++] = &parts[0];
    for (size_t i = 0; i < total; i++) {
        quad_pattern triple = node->patterns.items[i];
        if (!is_named(q, triple.at[PREDICATE].variable, SPAN("PATH"))) {
            parts[0].patterns.items[parts[0].patterns.count++] = triple;
            continue;
        }
        triple.at[PREDICATE] = (slot){0};
        parts[join.count] = (algebra){ALGEBRA_PATH, .path = q->source->owner->path, .ends = triple};
        join.inputs[join.count] = &parts[join.count];
        join.count++;
    }
    *node = join;
    return false;
}

static trivet_status
substitute_path(query_compiler *q)
{
    if (q->source->owner->path)
        inspect_find_node(q->query->pattern, replace_path_variable, q);
    var_bag left = {.arena = q->compiler->arena};
    inspect_pattern_variables(q->query->pattern, &left);
    TRY(compiler_memory(q->compiler));
    for (size_t i = 0; i < left.list.count; i++)
        if (is_named(q, left.list.items[i], SPAN("PATH")))
            return ill_formed_query(q,
                                    "$PATH may only be a predicate, in a property shape's query");
    return TRIVET_OK;
}

/* GRAPH $shapesGraph. The shapes may be in another store, so each pattern in it is run on them now,
 * and becomes a table of its solutions. */

typedef struct {
    shapes_graph *graph;
    inline_data table;
    size_t capacity;
} table_filling;

static trivet_status
add_rows(void *context, const batch *rows, trivet_error *err)
{
    table_filling *f = context;
    size_t width = f->table.variables.count;
    if (width && !arena_grow(f->graph->arena, &f->table.cells, &f->capacity,
                             (f->table.rows + rows->count) * width, sizeof(term *)))
        return out_of_memory(f->graph->arena->budget, err);
    for (size_t column = 0; column < width; column++) {
        shape_node *nodes[BATCH_MAX];
        TRY(shapes_graph_find(f->graph, rows->columns[column], rows->count, nodes, err));
        for (size_t i = 0; i < rows->count; i++)
            f->table.cells[(f->table.rows + i) * width + column] =
                nodes[i]->term.kind == TRIVET_UNBOUND ? NULL : &nodes[i]->term;
    }
    f->table.rows += rows->count;
    return TRIVET_OK;
}

static bool
is_join_of_triples(const algebra *node)
{
    for (size_t i = 0; i < node->count; i++)
        if (!is_join_of_triples(node->inputs[i]))
            return false;
    return node->kind == ALGEBRA_JOIN || node->kind == ALGEBRA_BGP || node->kind == ALGEBRA_PATH;
}

/* The parameters and $currentShape among the variables, as a table of one row of the shapes' ids.
 */
static algebra
table_of_constants(const query_compiler *q, var_list variables)
{
    var_bag bound = {.arena = q->compiler->arena};
    term_id *row = arena_array(bound.arena, term_id, variables.count);
    for (size_t i = 0; row && i < variables.count; i++) {
        const shape_node *node = bound_node(q, variables.items[i]);
        if (node) {
            row[bound.list.count] = node->source_id;
            var_bag_add(&bound, variables.items[i]);
        }
    }
    return (algebra){ALGEBRA_VALUES, .values = {.variables = bound.list, .ids = row, .rows = 1}};
}

static bool
replace_by_solutions(const algebra *node, void *context)
{
    query_compiler *q = context;
    compiler *c = q->compiler;
    if (node->kind == ALGEBRA_GRAPH || node->kind == ALGEBRA_TRIPLE_TERM)
        q->status = unsupported(c, q->source->owner->node,
                                "GRAPH $shapesGraph holds a GRAPH or a triple term's pattern");
    if (!is_join_of_triples(node))
        return q->status != TRIVET_OK;
    var_bag variables = {.arena = c->arena};
    inspect_pattern_variables(node, &variables);
    table_filling f = {&c->graph, .table.variables = var_bag_to_set(&variables)};
    algebra constants = table_of_constants(q, f.table.variables);
    algebra join = {ALGEBRA_JOIN, .inputs = (algebra *[]){&constants, (algebra *)node}, .count = 2};
    if ((q->status = compiler_memory(c)) == TRIVET_OK)
        q->status = lookup_solutions(c->graph.source, q->query->request, &join, f.table.variables,
                                     add_rows, &f, c->err);
    *(algebra *)node = (algebra){ALGEBRA_VALUES, .values = f.table};
    return q->status != TRIVET_OK;
}

static bool
replace_shapes_graph(const algebra *node, void *context)
{
    query_compiler *q = context;
    if (node->kind != ALGEBRA_GRAPH || !is_named(q, node->graph.variable, SPAN("shapesGraph")))
        return false;
    if (inspect_find_node(node->inputs[0], replace_by_solutions, q))
        return true;
    *(algebra *)node = *node->inputs[0];
    return false;
}

static trivet_status
check_calls(query_compiler *q)
{
    compiler *c = q->compiler;
    eval_settings settings = *c->data;
    settings.bindings = q->query->bindings;
    trivet_status status = solutions_check(q->query->request, q->query->pattern, &settings, c->err);
    if (status == TRIVET_INVALID || status == TRIVET_UNSUPPORTED)
        compiler_describe_fault(c, status, q->source->owner->node, "%s", c->err->message);
    return status;
}

trivet_status
compile_query(compiler *c, const query_source *source, shape_query **out)
{
    query_compiler q = {c, source, .query = *out = arena_new(c->arena, shape_query)};
    TRY(compiler_memory(c));
    TRY(watch_check(c->data->watch, c->err));
    TRY(parse(&q));
    TRY(choose_columns(&q));
    TRY(bind_constants(&q));
    if (!source->is_target)
        TRY(check_restrictions(&q));
    TRY(substitute_path(&q));
    TRY(check_calls(&q));
    if (c->is_unused)
        return TRIVET_OK;
    inspect_find_node(q.query->pattern, replace_shapes_graph, &q);
    TRY(q.status);
    if (!source->is_target)
        q.query->pattern = (source->form == SH_ask ? prebind_failing_rows : prebind_all_rows)(
            c->arena, q.query->pattern, &q.query->table);
    return compiler_memory(c);
}
