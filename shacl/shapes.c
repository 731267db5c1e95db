/* Finds the shapes of a shapes graph, and compiles each: first those that a target leads to, whose
 * faults bear on the verdict, and then the others. */
#include "indexes/hierarchy/components.h"
#include "shacl/compiler.h"

/* Evaluation recurses once for each level. */
enum { MAX_SHAPE_DEPTH = 100 };

trivet_status
compiler_shape(compiler *c, shape_node *node, shape **out)
{
    shape_set *set = c->shapes;
    if (!node->shape) {
        shape *added = arena_new(c->arena, shape);
        if (!added ||
            !arena_grow(c->arena, &set->items, &set->capacity, set->count + 1, sizeof(shape *)))
            return out_of_memory(c->arena->budget, c->err);
        *added = (shape){node, .number = set->count};
        node->shape = set->items[set->count++] = added;
    }
    *out = node->shape;
    return TRIVET_OK;
}

trivet_status
compiler_add_constraint(compiler *c, shape *owner, constraint model)
{
    arena_grow(c->arena, &owner->constraints, &owner->constraint_capacity,
               owner->constraint_count + 1, sizeof model);
    TRY(compiler_memory(c));
    if (!model.messages.count)
        TRY(compiler_tolerate(c, compiler_messages(c, owner->node, &model.messages)));
    owner->constraints[owner->constraint_count++] = model;
    return TRIVET_OK;
}

/* Targets */

static bool
has_constraint_or_target(const shape_node *node)
{
    for (size_t i = 0; i < node->triple_count; i++)
        if (node->predicates[i]->key <= LAST_PARAMETER)
            return true;
    return false;
}

static bool
is_declared_shape(node_list classes)
{
    return node_list_has(classes, SH_NodeShape) || node_list_has(classes, SH_PropertyShape);
}

/* OWL's own axiom that owl:Class is a kind of rdfs:Class is seldom in a shapes graph. */
static bool
is_class(node_list classes)
{
    return node_list_has(classes, RDFS_Class) || node_list_has(classes, OWL_Class);
}

static bool
targets_its_instances(node_list classes)
{
    return (is_declared_shape(classes) && is_class(classes)) ||
           node_list_has(classes, SH_ShapeClass);
}

static trivet_status
compile_target(compiler *c, shape *owner, shacl_word kind, const shape_node *value)
{
    shape_target target = {kind, .value = value};
    if (kind == SH_target)
        TRY(compile_sparql_target(c, owner, value, &target.query));
    else if (kind == SH_targetNode ? value->term.kind == TRIVET_BLANK
                                   : value->term.kind != TRIVET_IRI)
        return ill_formed(c, owner->node, "sh:%s must be an IRI%s, not %s", word_name(kind),
                          kind == SH_targetNode ? " or a literal" : "", compiler_name(c, value));
    if (arena_grow(c->arena, &owner->targets, &owner->target_capacity, owner->target_count + 1,
                   sizeof target))
        owner->targets[owner->target_count++] = target;
    return TRIVET_OK;
}

static trivet_status
compile_targets(compiler *c, shape *owner)
{
    for (shacl_word kind = 0; kind <= LAST_TARGET; kind++) {
        node_list values = node_values(owner->node, kind);
        for (size_t i = 0; i < values.count; i++)
            TRY(compiler_tolerate(c, compile_target(c, owner, kind, values.items[i])));
    }
    if (targets_its_instances(shapes_graph_classes(&c->graph, owner->node)))
        TRY(compiler_tolerate(c, compile_target(c, owner, SH_targetClass, owner->node)));
    return TRIVET_OK;
}

/* One shape */

static trivet_status
compile_path_and_severity(compiler *c, shape *s)
{
    shape_node *route, *severity;
    TRY(compiler_single(c, s->node, SH_path, &route));
    TRY(compiler_single(c, s->node, SH_severity, &severity));
    if (severity && severity->term.kind != TRIVET_IRI)
        return ill_formed(c, s->node, "sh:severity must be an IRI, not %s",
                          compiler_name(c, severity));
    s->severity = severity;
    node_list types = node_values(s->node, RDF_type);
    if (!route && node_list_has(types, SH_PropertyShape))
        return ill_formed(c, s->node, "a sh:PropertyShape needs a sh:path");
    if (route && node_list_has(types, SH_NodeShape))
        compiler_remark(c, s->node,
                        "it has a sh:path, so it is a property shape, whatever its type");
    return route ? compile_path(c, s, route) : TRIVET_OK;
}

static trivet_status
compile_shape(compiler *c, shape *s)
{
    const shape_node *node = s->node;
    shape_node *deactivated;
    TRY(compiler_single(c, node, SH_deactivated, &deactivated));
    if (deactivated && id_tag_of(deactivated->id) != TAG_BOOLEAN)
        return ill_formed(c, node, "sh:deactivated must be true or false, not %s",
                          compiler_name(c, deactivated));
    if (node_is_true(deactivated))
        return TRIVET_OK;
    if (!node->triple_count && node->term.kind == TRIVET_IRI)
        compiler_remark(c, node,
                        "the shapes say nothing of this shape, so every node conforms to it");
    if (node_value(node, RDF_first))
        compiler_remark(c, node,
                        "a list stands where one shape should, so its members are not applied");
    for (size_t i = 0; i < node->triple_count; i++)
        if (i == 0 || node->predicates[i] != node->predicates[i - 1])
            TRY(compiler_tolerate(c, check_property(c, node, node->predicates[i])));
    TRY(compile_path_and_severity(c, s));
    TRY(compile_targets(c, s));
    TRY(compile_core_constraints(c, s));
    return compile_sparql_constraints(c, s);
}

/* The graph as a whole */

/* A target that is misspelt or unsupported counts too, so that its fault is reported. */
static bool
has_target(const shape_node *node, node_list classes)
{
    for (size_t i = 0; i < node->triple_count; i++)
        if (property_meant(node->predicates[i]) <= LAST_TARGET)
            return true;
    return targets_its_instances(classes);
}

static bool
has_validator(const shape_node *node)
{
    return node_value(node, SH_validator) || node_value(node, SH_nodeValidator) ||
           node_value(node, SH_propertyValidator);
}

/* Its author most likely meant the constraints of a class to hold for its instances. */
static void
note_unused_class(compiler *c, node_list untargeted)
{
    for (size_t i = 0; i < untargeted.count; i++) {
        const shape_node *node = untargeted.items[i];
        if (!node->shape && is_class(shapes_graph_classes(&c->graph, node))) {
            compiler_remark(c, node,
                            "a class that is no sh:NodeShape does not target its instances");
            return;
        }
    }
}

/* Compiling a shape adds those that it refers to. */
static trivet_status
compile_from(compiler *c, node_list starts)
{
    size_t next = c->shapes->count;
    shape *added;
    for (size_t i = 0; i < starts.count; i++)
        TRY(compiler_shape(c, starts.items[i], &added));
    for (; next < c->shapes->count; next++) {
        TRY(watch_check(c->data->watch, c->err));
        TRY(compiler_tolerate(c, compile_shape(c, c->shapes->items[next])));
    }
    return TRIVET_OK;
}

static trivet_status
compile_all(compiler *c)
{
    node_list nodes = c->graph.nodes, targeted = {0}, others = {0}, defined = {0};
    TRY(check_requirements(c));
    for (size_t i = 0; i < nodes.count; i++) {
        shape_node *node = nodes.items[i];
        TRY(compiler_tolerate(c, check_spelling(c, node)));
        if (!node->triple_count)
            continue;
        TRY(watch_check(c->data->watch, c->err));
        c->shapes->has_subclasses |= node_value(node, RDFS_subClassOf) != NULL;
        node_list classes = shapes_graph_classes(&c->graph, node);
        if (node_list_has(classes, SH_ConstraintComponent))
            node_list_add(c->arena, &defined, node);
        else if (has_validator(node) && !is_in_shacl_namespace(&node->term))
            compiler_remark(c, node,
                            "it is no sh:ConstraintComponent, so its validator is not run");
        if (has_target(node, classes))
            node_list_add(c->arena, &targeted, node);
        else if (is_declared_shape(classes) || has_constraint_or_target(node))
            node_list_add(c->arena, &others, node);
    }
    for (size_t i = 0; i < defined.count; i++)
        TRY(compiler_tolerate(c, compile_component(c, defined.items[i])));
    TRY(compile_from(c, targeted));
    note_unused_class(c, others);
    size_t used = c->shapes->count;
    c->is_unused = true;
    TRY(compile_from(c, others));
    c->shapes->count = used;
    if (c->unused_faults)
        shape_set_warn(c->shapes, "shapes that no target leads to have %zu fault%s; the first: %s",
                       c->unused_faults, c->unused_faults == 1 ? "" : "s",
                       c->first_unused_fault.message);
    return TRIVET_OK;
}

/* References between shapes */

static trivet_status
graph_of_references(compiler *c, digraph *out)
{
    digraph_edge *edges = NULL;
    size_t count = 0, capacity = 0;
    for (size_t i = 0; i < c->shapes->count; i++) {
        const shape *s = c->shapes->items[i];
        for (size_t j = 0; j < s->constraint_count; j++) {
            const constraint *k = &s->constraints[j];
            if (!arena_grow(c->arena, &edges, &capacity, count + k->shape_count, sizeof *edges))
                return out_of_memory(c->arena->budget, c->err);
            for (size_t n = 0; n < k->shape_count; n++) {
                k->shapes[n]->references++;
                edges[count++] = (digraph_edge){(uint32_t)i, (uint32_t)k->shapes[n]->number};
            }
        }
    }
    return digraph_from_edges(c->arena, (uint32_t)c->shapes->count, edges, NULL, count, false,
                              c->data->watch, out, c->err);
}

static trivet_status
find_recursion(compiler *c)
{
    shape_set *set = c->shapes;
    digraph references;
    components found;
    if (!set->count)
        return TRIVET_OK;
    TRY(graph_of_references(c, &references));
    TRY(components_find(&references, true, c->arena, c->data->watch, &found, c->err));
    for (size_t i = 0; i < set->count; i++) {
        set->items[i]->recursion = found.of_vertex[i];
        set->items[i]->is_recursive = found.cyclic[found.of_vertex[i]];
    }
    uint32_t *depths = arena_array(c->arena, uint32_t, found.dag.count);
    TRY(compiler_memory(c));
    for (uint32_t v = 0; v < found.dag.count; v++) {
        for (uint32_t e = found.dag.first[v]; e < found.dag.first[v + 1]; e++)
            depths[v] = MAX(depths[v], depths[found.dag.successors[e]] + 1);
        if (depths[v] > MAX_SHAPE_DEPTH)
            return error_set(c->err, TRIVET_LIMIT, "the shapes are nested more than %d deep",
                             MAX_SHAPE_DEPTH);
    }
    return TRIVET_OK;
}

trivet_status
shape_set_read(shape_set *shapes, const eval_settings *source, const eval_settings *data,
               trivet_error *err)
{
    compiler c = {
        shapes, {shapes->arena, source, .terms = data->terms}, data, shapes->arena, .err = err};
    trivet_status status = shapes_graph_read(&c.graph, err);
    if (status == TRIVET_OK)
        status = compile_all(&c);
    if (status == TRIVET_OK)
        status = find_recursion(&c);
    shapes_graph_close(&c.graph);
    return status == TRIVET_OK ? compiler_memory(&c) : status;
}
