/* The constraint components of SHACL Core: what their parameters must be, and how each is
 * evaluated. */
#include <stdlib.h>

#include "shacl/compiler.h"
#include "sparql/algebra/new_expr.h"
#include "sparql/exec/expr/regex_check.h"

typedef enum {
    TAKES_ANY,
    TAKES_IRI,
    TAKES_LITERAL,
    TAKES_INTEGER,
    TAKES_BOOLEAN,
    TAKES_STRING,
    TAKES_SHAPE,
    TAKES_LIST,
} parameter_type;

static const char *const type_names[] = {
    "", "an IRI", "a literal", "an integer", "true or false", "a string", "a shape", "a list"};

enum { SINGLE = 1, NEEDS_PATH = 2 };
enum { LESS = 1 << ORDER_LESS, EQUAL = 1 << ORDER_EQUAL, GREATER = 1 << ORDER_GREATER };

typedef struct {
    const char *iri;
    shacl_word parameter;
    parameter_type type;
    unsigned rules;
    constraint_check check;
    /* Fills in what the check needs; may be NULL. TRIVET_DONE means that there is no constraint. */
    trivet_status (*prepare)(compiler *c, constraint *k);
    unsigned orders;
} core_component;

static bool
has_type(const shape_node *value, parameter_type type)
{
    xsd_value v;
    value_from_term(&value->term, &v);
    switch (type) {
    case TAKES_IRI:
        return v.kind == VALUE_IRI;
    case TAKES_LITERAL:
        return value->term.kind == TRIVET_LITERAL;
    case TAKES_INTEGER:
        return v.kind == VALUE_NUMBER && xsd_is_integer(v.number.type);
    case TAKES_BOOLEAN:
        return v.kind == VALUE_BOOLEAN;
    case TAKES_STRING:
        return v.kind == VALUE_STRING;
    case TAKES_SHAPE:
        return v.kind == VALUE_IRI || v.kind == VALUE_BLANK;
    default:
        return true;
    }
}

/* Checks a value of the parameter. The members of a list go to *members. */
static trivet_status
check_value(compiler *c, const shape *owner, shacl_word parameter, const shape_node *value,
            parameter_type type, node_list *members)
{
    if (type == TAKES_LIST ? shapes_graph_list(&c->graph, value, members) : has_type(value, type))
        return compiler_memory(c);
    const char *given = type == TAKES_LIST && value->term.kind == TRIVET_BLANK
                            ? "one that is broken or has no end"
                            : compiler_name(c, value);
    return ill_formed(c, owner->node, "sh:%s must be %s, not %s", word_name(parameter),
                      type_names[type], given);
}

static trivet_status
check_members(compiler *c, const shape *owner, shacl_word parameter, node_list members,
              parameter_type type)
{
    for (size_t i = 0; i < members.count; i++)
        if (!has_type(members.items[i], type))
            return ill_formed(c, owner->node, "each member of sh:%s must be %s, not %s",
                              word_name(parameter), type_names[type],
                              compiler_name(c, members.items[i]));
    return TRIVET_OK;
}

/* A further parameter of a component. *out is NULL if the shape lacks it. */
static trivet_status
read_option(compiler *c, const shape *owner, shacl_word parameter, parameter_type type,
            shape_node **out, node_list *members)
{
    TRY(compiler_single(c, owner->node, parameter, out));
    return *out ? check_value(c, owner, parameter, *out, type, members) : TRIVET_OK;
}

static trivet_status
set_of_nodes(compiler *c, node_list nodes, node_set *out)
{
    pair_list ids = {.budget = c->arena->budget};
    trivet_status status = TRIVET_OK;
    for (size_t i = 0; i < nodes.count && status == TRIVET_OK; i++)
        status = pair_list_add(&ids, &nodes.items[i]->id, NULL, 1, c->err);
    if (status == TRIVET_OK)
        status = pair_list_take_keys(&ids, c->arena, out, c->err);
    pair_list_free(&ids);
    return status;
}

/* Tests of one term */

static trivet_status
prepare_node_kind(compiler *c, constraint *k)
{
    const class_set iri = CLASS(TAG_IRI), blank = CLASS(TAG_BLANK);
    const class_set literal = ~(iri | blank | CLASS(TAG_TRIPLE));
    const class_set kinds[] = {iri, blank, literal, blank | iri, blank | literal, iri | literal};
    if (k->value->key < SH_IRI || k->value->key > SH_IRIOrLiteral)
        return ill_formed(c, k->owner->node, "%s is none of the six values of sh:nodeKind",
                          compiler_name(c, k->value));
    k->classes = kinds[k->value->key - SH_IRI];
    return TRIVET_OK;
}

static expr *
constant_expr(compiler *c, const shape_node *value)
{
    return arena_copy(c->arena, &(expr){EXPR_CONSTANT, .constant = &value->term}, sizeof(expr));
}

static expr *
tested_value(compiler *c)
{
    return new_variable_expr(c->arena, TESTED_VALUE);
}

static trivet_status
prepare_length(compiler *c, constraint *k)
{
    expr *length = NEW_EXPR(c->arena, STRLEN, NEW_EXPR(c->arena, STR, tested_value(c)));
    expr *bound = constant_expr(c, k->value);
    k->test = k->parameter == SH_minLength ? NEW_EXPR(c->arena, GREATER_EQUAL, length, bound)
                                           : NEW_EXPR(c->arena, LESS_EQUAL, length, bound);
    return TRIVET_OK;
}

static trivet_status
prepare_pattern(compiler *c, constraint *k)
{
    shape_node *flags;
    TRY(read_option(c, k->owner, SH_flags, TAKES_STRING, &flags, NULL));
    expr *arguments[] = {NEW_EXPR(c->arena, STR, tested_value(c)), constant_expr(c, k->value),
                         flags ? constant_expr(c, flags) : NULL};
    k->test = new_operator_expr(c->arena, EXPR_REGEX, arguments, flags ? 3 : 2);
    TRY(compiler_memory(c));
    algebra filter = {ALGEBRA_FILTER, .expression = k->test};
    trivet_status status = regex_check_constants(&filter, c->data, c->err);
    return status == TRIVET_INVALID ? ill_formed(c, k->owner->node, "%s", c->err->message) : status;
}

static trivet_status
prepare_languages(compiler *c, constraint *k)
{
    TRY(check_members(c, k->owner, k->parameter, k->members, TAKES_STRING));
    size_t count = k->members.count;
    expr **tests = arena_array(c->arena, expr *, count);
    TRY(compiler_memory(c));
    for (size_t i = 0; i < count; i++)
        tests[i] = NEW_EXPR(c->arena, LANG_MATCHES, NEW_EXPR(c->arena, LANG, tested_value(c)),
                            constant_expr(c, k->members.items[i]));
    if (count)
        k->test = count == 1 ? tests[0] : new_operator_expr(c->arena, EXPR_OR, tests, count);
    else
        k->check = CHECK_IN; /* Of no nodes, so nothing passes. */
    return TRIVET_OK;
}

static trivet_status
prepare_in(compiler *c, constraint *k)
{
    return set_of_nodes(c, k->members, &k->nodes);
}

/* Tests of a focus node's values together */

static trivet_status
prepare_count(compiler *c, constraint *k)
{
    (void)c;
    /* The text ends in a NUL, and strtoll gives its nearest value for one that is too large. */
    int64_t bound = MAX(strtoll(k->value->term.text.data, NULL, 10), -1);
    *(k->parameter == SH_minCount || k->parameter == SH_qualifiedMinCount ? &k->least : &k->most) =
        bound;
    return TRIVET_OK;
}

static trivet_status
prepare_switch(compiler *c, constraint *k)
{
    (void)c;
    return node_is_true(k->value) ? TRIVET_OK : TRIVET_DONE;
}

static trivet_status
prepare_closed(compiler *c, constraint *k)
{
    shape_node *ignored;
    node_list allowed = {0}, properties = node_values(k->owner->node, SH_property);
    TRY(read_option(c, k->owner, SH_ignoredProperties, TAKES_LIST, &ignored, &allowed));
    TRY(check_members(c, k->owner, SH_ignoredProperties, allowed, TAKES_IRI));
    TRY(prepare_switch(c, k));
    for (size_t i = 0; i < properties.count; i++) {
        shape_node *route = node_value(properties.items[i], SH_path);
        if (route)
            node_list_add(c->arena, &allowed, route);
    }
    return set_of_nodes(c, allowed, &k->nodes);
}

/* Constraints that refer to shapes */

static trivet_status
refer_to(compiler *c, constraint *k, node_list nodes)
{
    k->shapes = arena_array(c->arena, shape *, nodes.count);
    TRY(compiler_memory(c));
    for (; k->shape_count < nodes.count; k->shape_count++)
        TRY(compiler_shape(c, nodes.items[k->shape_count], &k->shapes[k->shape_count]));
    return TRIVET_OK;
}

static trivet_status
prepare_logic(compiler *c, constraint *k)
{
    shape_node *only = (shape_node *)k->value;
    bool is_list = k->parameter == SH_and || k->parameter == SH_or || k->parameter == SH_xone;
    TRY(check_members(c, k->owner, k->parameter, k->members, TAKES_SHAPE));
    TRY(refer_to(c, k, is_list ? k->members : (node_list){&only, 1}));
    k->least = k->parameter == SH_and ? (int64_t)k->shape_count : k->parameter != SH_not;
    k->most = k->parameter == SH_xone ? 1 : k->parameter == SH_not ? 0 : INT64_MAX;
    return TRIVET_OK;
}

static trivet_status
prepare_node(compiler *c, constraint *k)
{
    if (node_value(k->value, SH_path))
        compiler_remark(c, k->owner->node,
                        "sh:node should be a node shape; its property shape is applied as it is");
    return prepare_logic(c, k);
}

static trivet_status
prepare_property(compiler *c, constraint *k)
{
    if (!node_value(k->value, SH_path) && !node_is_true(node_value(k->value, SH_deactivated)))
        return ill_formed(c, k->owner->node, "its sh:property %s has no sh:path",
                          compiler_name(c, k->value));
    return prepare_logic(c, k);
}

/* Adds the qualified shapes of the other properties of each shape that has this one. */
static void
add_siblings(compiler *c, const shape_node *property, node_list *shapes)
{
    for (size_t i = 0; i < property->property_of.count; i++) {
        node_list properties = node_values(property->property_of.items[i], SH_property);
        for (size_t j = 0; j < properties.count; j++) {
            shape_node *sibling = node_value(properties.items[j], SH_qualifiedValueShape);
            if (sibling && sibling != shapes->items[0] && has_type(sibling, TAKES_SHAPE))
                node_list_add(c->arena, shapes, sibling);
        }
    }
}

static trivet_status
prepare_qualified(compiler *c, constraint *k)
{
    shape_node *qualified, *disjoint;
    node_list shapes = {0};
    TRY(read_option(c, k->owner, SH_qualifiedValueShape, TAKES_SHAPE, &qualified, NULL));
    TRY(read_option(c, k->owner, SH_qualifiedValueShapesDisjoint, TAKES_BOOLEAN, &disjoint, NULL));
    if (!qualified) {
        compiler_remark(c, k->owner->node,
                        "a qualified count means nothing without sh:qualifiedValueShape");
        return TRIVET_DONE;
    }
    if (!k->owner->path)
        return ill_formed(c, k->owner->node, "sh:qualifiedValueShape needs a sh:path");
    node_list_add(c->arena, &shapes, qualified);
    TRY(compiler_memory(c));
    if (node_is_true(disjoint))
        add_siblings(c, k->owner->node, &shapes);
    TRY(prepare_count(c, k));
    return refer_to(c, k, shapes);
}

#define ROW(word, Name, ...)                                                                       \
    {                                                                                              \
        .iri = SH_NS #Name "ConstraintComponent", SH_##word, __VA_ARGS__                           \
    }

static const core_component components[] = {
    ROW(minCount, MinCount, TAKES_INTEGER, SINGLE | NEEDS_PATH, CHECK_COUNT, prepare_count),
    ROW(maxCount, MaxCount, TAKES_INTEGER, SINGLE | NEEDS_PATH, CHECK_COUNT, prepare_count),
    ROW(nodeKind, NodeKind, TAKES_IRI, SINGLE, CHECK_NODE_KIND, prepare_node_kind),
    ROW(class, Class, TAKES_IRI, 0, CHECK_CLASS),
    ROW(datatype, Datatype, TAKES_IRI, SINGLE, CHECK_DATATYPE),
    ROW(minExclusive, MinExclusive, TAKES_LITERAL, SINGLE, CHECK_RANGE, NULL, GREATER),
    ROW(minInclusive, MinInclusive, TAKES_LITERAL, SINGLE, CHECK_RANGE, NULL, GREATER | EQUAL),
    ROW(maxExclusive, MaxExclusive, TAKES_LITERAL, SINGLE, CHECK_RANGE, NULL, LESS),
    ROW(maxInclusive, MaxInclusive, TAKES_LITERAL, SINGLE, CHECK_RANGE, NULL, LESS | EQUAL),
    ROW(minLength, MinLength, TAKES_INTEGER, SINGLE, CHECK_EXPRESSION, prepare_length),
    ROW(maxLength, MaxLength, TAKES_INTEGER, SINGLE, CHECK_EXPRESSION, prepare_length),
    ROW(pattern, Pattern, TAKES_STRING, SINGLE, CHECK_EXPRESSION, prepare_pattern),
    ROW(languageIn, LanguageIn, TAKES_LIST, SINGLE, CHECK_EXPRESSION, prepare_languages),
    ROW(uniqueLang, UniqueLang, TAKES_BOOLEAN, SINGLE | NEEDS_PATH, CHECK_UNIQUE_LANGUAGE,
        prepare_switch),
    ROW(in, In, TAKES_LIST, SINGLE, CHECK_IN, prepare_in),
    ROW(hasValue, HasValue, TAKES_ANY, 0, CHECK_HAS_VALUE),
    ROW(equals, Equals, TAKES_IRI, 0, CHECK_EQUALS),
    ROW(disjoint, Disjoint, TAKES_IRI, 0, CHECK_DISJOINT),
    ROW(lessThan, LessThan, TAKES_IRI, NEEDS_PATH, CHECK_ORDER, NULL, LESS),
    ROW(lessThanOrEquals, LessThanOrEquals, TAKES_IRI, NEEDS_PATH, CHECK_ORDER, NULL, LESS | EQUAL),
    ROW(closed, Closed, TAKES_BOOLEAN, SINGLE, CHECK_CLOSED, prepare_closed),
    ROW(not, Not, TAKES_SHAPE, 0, CHECK_SHAPES, prepare_logic),
    ROW(and, And, TAKES_LIST, 0, CHECK_SHAPES, prepare_logic),
    ROW(or, Or, TAKES_LIST, 0, CHECK_SHAPES, prepare_logic),
    ROW(xone, Xone, TAKES_LIST, 0, CHECK_SHAPES, prepare_logic),
    ROW(node, Node, TAKES_SHAPE, 0, CHECK_SHAPES, prepare_node),
    ROW(qualifiedMinCount, QualifiedMinCount, TAKES_INTEGER, SINGLE, CHECK_QUALIFIED,
        prepare_qualified),
    ROW(qualifiedMaxCount, QualifiedMaxCount, TAKES_INTEGER, SINGLE, CHECK_QUALIFIED,
        prepare_qualified),
    ROW(property, Property, TAKES_SHAPE, 0, CHECK_PROPERTY, prepare_property),
};

static trivet_status
compile_constraint(compiler *c, shape *owner, const core_component *component,
                   const shape_node *value)
{
    term iri = term_iri(span_of(component->iri));
    constraint k = {component->check,
                    owner,
                    component->parameter,
                    value,
                    .component = arena_copy(c->arena, &iri, sizeof iri),
                    .most = INT64_MAX,
                    .orders = component->orders};
    TRY(check_value(c, owner, k.parameter, value, component->type, &k.members));
    trivet_status status = component->prepare ? component->prepare(c, &k) : TRIVET_OK;
    if (status == TRIVET_OK)
        return compiler_add_constraint(c, owner, k);
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

static trivet_status
compile_parameter(compiler *c, shape *owner, const core_component *component)
{
    node_list values = node_values(owner->node, component->parameter);
    shape_node *only;
    if (values.count && component->rules & NEEDS_PATH && !owner->path)
        return ill_formed(c, owner->node, "sh:%s needs a sh:path", word_name(component->parameter));
    if (component->rules & SINGLE)
        TRY(compiler_single(c, owner->node, component->parameter, &only));
    for (size_t i = 0; i < values.count; i++) {
        TRY(watch_check(c->data->watch, c->err));
        TRY(compiler_tolerate(c, compile_constraint(c, owner, component, values.items[i])));
    }
    return TRIVET_OK;
}

trivet_status
compile_core_constraints(compiler *c, shape *owner)
{
    const shape_node *node = owner->node;
    if (node_value(node, SH_qualifiedValueShape) && !node_value(node, SH_qualifiedMinCount) &&
        !node_value(node, SH_qualifiedMaxCount))
        compiler_remark(c, node, "sh:qualifiedValueShape means nothing without a qualified count");
    for (size_t i = 0; i < COUNT_OF(components); i++)
        TRY(compiler_tolerate(c, compile_parameter(c, owner, &components[i])));
    return TRIVET_OK;
}
