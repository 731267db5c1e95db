/* What SHACL-SPARQL adds to shapes: sh:sparql, components that the shapes define, and targets. */
#include "shacl/compiler.h"

/* Parameters */

static bool
is_name_character(char c)
{
    return c & 0x80 || c == '_' || c == '-' || c == '.' || (c >= '0' && c <= '9') ||
           (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z');
}

/* The longest XML name at the end of the property's IRI. */
static span
parameter_name(const shape_node *property)
{
    const char *end = property->term.text.data + property->term.text.size, *start = end;
    while (start > property->term.text.data && is_name_character(start[-1]))
        start--;
    while (start < end && strchr("-.0123456789", *start))
        start++;
    return (span){start, (size_t)(end - start)};
}

static bool
is_reserved(span name)
{
    static const char *const names[] = {"",      "this",        "path",        "PATH",
                                        "value", "shapesGraph", "currentShape"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (span_equal(name, span_of(names[i])))
            return true;
    return false;
}

static bool
is_optional(const shape_node *parameter)
{
    return node_is_true(node_value(parameter, SH_optional));
}

static trivet_status
check_parameters(compiler *c, const shape_node *declarer)
{
    node_list parameters = node_values(declarer, SH_parameter);
    for (size_t i = 0; i < parameters.count; i++) {
        shape_node *property;
        TRY(compiler_single(c, parameters.items[i], SH_path, &property));
        if (!property || property->term.kind != TRIVET_IRI)
            return ill_formed(c, declarer, "each sh:parameter needs an IRI as its sh:path");
        property->is_parameter = true;
        /* With sh:optional misspelt, the shapes that leave the parameter out would be passed over.
         */
        const shape_node *parameter = parameters.items[i];
        for (size_t j = 0; j < parameter->triple_count; j++)
            if (property_meant(parameter->predicates[j]) == SH_optional)
                TRY(check_property(c, parameter, parameter->predicates[j]));
    }
    return TRIVET_OK;
}

/* Whether the user has a value for each parameter that is not optional. */
static bool
has_arguments(const shape_node *declarer, const shape_node *user)
{
    node_list parameters = node_values(declarer, SH_parameter);
    for (size_t i = 0; i < parameters.count; i++)
        if (!is_optional(parameters.items[i]) &&
            !node_value(user, node_value(parameters.items[i], SH_path)->key))
            return false;
    return true;
}

/* `only` is the value to take for a parameter that stands alone; it may be NULL. */
static trivet_status
read_arguments(compiler *c, const shape_node *declarer, const shape_node *user, shape_node *only,
               query_source *out)
{
    node_list parameters = node_values(declarer, SH_parameter);
    query_argument *arguments = arena_array(c->arena, query_argument, parameters.count);
    TRY(compiler_memory(c));
    for (size_t i = 0; i < parameters.count; i++) {
        const shape_node *property = node_value(parameters.items[i], SH_path);
        shape_node *value = only;
        if (!only)
            TRY(compiler_single(c, user, property->key, &value));
        arguments[i] = (query_argument){parameter_name(property), value};
        if (is_reserved(arguments[i].name))
            return ill_formed(c, declarer, "a parameter cannot be named $%.*s",
                              SPAN_ARGS(arguments[i].name));
    }
    out->arguments = arguments;
    out->argument_count = parameters.count;
    return TRIVET_OK;
}

/* Constraints */

static trivet_status
compile_sparql(compiler *c, shape *owner, const shape_node *node)
{
    if (node_is_true(node_value(node, SH_deactivated)))
        return TRIVET_OK;
    term component = term_iri(SPAN(SH_NS "SPARQLConstraintComponent"));
    constraint k = {CHECK_QUERY, owner, SH_sparql, node,
                    .component = arena_copy(c->arena, &component, sizeof component)};
    TRY(compiler_messages(c, node, &k.messages));
    TRY(compile_query(c, &(query_source){owner, node, .form = SH_select}, &k.query));
    return compiler_add_constraint(c, owner, k);
}

trivet_status
compile_component(compiler *c, shape_node *component)
{
    /* Shapes graphs often include the definitions of SHACL's own components. */
    if (is_in_shacl_namespace(&component->term))
        return TRIVET_OK;
    TRY(check_parameters(c, component));
    if (component->term.kind != TRIVET_IRI || has_arguments(component, &(shape_node){0}))
        return ill_formed(c, component,
                          "a constraint component needs an IRI, and a parameter that is not "
                          "optional");
    node_list_add(c->arena, &c->components, component);
    return TRIVET_OK;
}

/* Sets the executable and the form, if the component has a validator for this kind of shape. */
static void
choose_validator(const shape_node *component, query_source *source)
{
    const shacl_word roles[] = {source->owner->path ? SH_propertyValidator : SH_nodeValidator,
                                SH_validator};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        node_list validators = node_values(component, roles[i]);
        for (size_t j = 0; j < validators.count; j++) {
            source->form = node_value(validators.items[j], SH_ask) ? SH_ask : SH_select;
            if (node_value(validators.items[j], source->form)) {
                source->executable = validators.items[j];
                return;
            }
        }
    }
}

static trivet_status
compile_use(compiler *c, shape *owner, const shape_node *component, shape_node *only)
{
    query_source source = {.owner = owner};
    choose_validator(component, &source);
    if (!source.executable)
        return unsupported(c, owner->node, "%s has no validator in SPARQL for a %s shape",
                           compiler_name(c, component), owner->path ? "property" : "node");
    constraint k = {CHECK_QUERY, owner, WORD_COUNT, component, .component = &component->term};
    const shape_node *authors[] = {owner->node, source.executable, component};
    for (size_t i = 0; i < COUNT_OF(authors) && !k.messages.count; i++)
        TRY(compiler_messages(c, authors[i], &k.messages));
    TRY(read_arguments(c, component, owner->node, only, &source));
    TRY(compile_query(c, &source, &k.query));
    return compiler_add_constraint(c, owner, k);
}

/* Each value of a parameter that stands alone is a constraint of its own. */
static trivet_status
compile_uses(compiler *c, shape *owner, const shape_node *component)
{
    node_list parameters = node_values(component, SH_parameter);
    if (parameters.count != 1)
        return compiler_tolerate(c, compile_use(c, owner, component, NULL));
    node_list values = node_values(owner->node, node_value(parameters.items[0], SH_path)->key);
    for (size_t i = 0; i < values.count; i++)
        TRY(compiler_tolerate(c, compile_use(c, owner, component, values.items[i])));
    return TRIVET_OK;
}

trivet_status
compile_sparql_constraints(compiler *c, shape *owner)
{
    node_list constraints = node_values(owner->node, SH_sparql);
    for (size_t i = 0; i < constraints.count; i++)
        TRY(compiler_tolerate(c, compile_sparql(c, owner, constraints.items[i])));
    for (size_t i = 0; i < c->components.count; i++)
        if (has_arguments(c->components.items[i], owner->node))
            TRY(compile_uses(c, owner, c->components.items[i]));
    return TRIVET_OK;
}

/* Targets */

trivet_status
compile_sparql_target(compiler *c, const shape *owner, const shape_node *target,
                      const shape_query **out)
{
    query_source source = {owner, target, SH_select, .is_target = true};
    node_list types = node_values(target, RDF_type);
    for (size_t i = 0; i < types.count && !node_value(source.executable, SH_select); i++)
        source.executable = types.items[i];
    if (!node_value(source.executable, SH_select))
        return unsupported(c, owner->node,
                           "neither its sh:target nor that one's type has a sh:select");
    if (source.executable != target) {
        TRY(check_parameters(c, source.executable));
        if (!has_arguments(source.executable, target))
            return ill_formed(c, owner->node, "its sh:target lacks a parameter of %s",
                              compiler_name(c, source.executable));
        TRY(read_arguments(c, source.executable, target, NULL, &source));
    }
    shape_query *compiled;
    TRY(compile_query(c, &source, &compiled));
    *out = compiled;
    return TRIVET_OK;
}
