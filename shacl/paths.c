/* SHACL's paths as the algebra's. */
#include "shacl/compiler.h"

/* A path may use one part many times, so its size is limited as well as its depth. */
enum { MAX_PATH_DEPTH = 64, MAX_PATH_PARTS = 1000 };

typedef struct {
    compiler *compiler;
    const shape_node *owner;
    const shape_node *open[MAX_PATH_DEPTH]; /* The paths that hold the present one. */
    size_t depth, parts;
} path_reading;

static trivet_status read_path(path_reading *r, const shape_node *node, path **out);

static trivet_status
read_parts(path_reading *r, node_list parts, path *whole)
{
    whole->parts = arena_array(r->compiler->arena, path *, parts.count);
    TRY(compiler_memory(r->compiler));
    for (; whole->count < parts.count; whole->count++)
        TRY(read_path(r, parts.items[whole->count], &whole->parts[whole->count]));
    return TRIVET_OK;
}

static trivet_status
read_list(path_reading *r, const shape_node *head, path *whole)
{
    node_list parts;
    if (!shapes_graph_list(&r->compiler->graph, head, &parts) || parts.count < 2)
        return ill_formed(r->compiler, r->owner, "%s must be a list of two or more paths",
                          whole->kind == PATH_SEQUENCE ? "a sequence path" : "sh:alternativePath");
    return read_parts(r, parts, whole);
}

static trivet_status
read_compound(path_reading *r, const shape_node *node, path *out)
{
    static const path_kind kinds[] = {PATH_INVERSE, PATH_ALTERNATIVE, PATH_ZERO_OR_MORE,
                                      PATH_ONE_OR_MORE, PATH_ZERO_OR_ONE};
    if (node_value(node, RDF_first)) {
        out->kind = PATH_SEQUENCE;
        return read_list(r, node, out);
    }
    node_list operand = {0};
    size_t operands = 0;
    for (size_t i = 0; i < node->triple_count; i++)
        operands += is_in_shacl_namespace(&node->predicates[i]->term);
    for (unsigned i = 0; i < COUNT_OF(kinds); i++) {
        node_list values = node_values(node, SH_inversePath + i);
        if (values.count) {
            operand = values;
            out->kind = kinds[i];
        }
    }
    if (operands != 1 || !operand.count)
        return ill_formed(r->compiler, r->owner,
                          "a path must be an IRI, a list, or have exactly one of sh:inversePath, "
                          "sh:alternativePath, sh:zeroOrMorePath, sh:oneOrMorePath and "
                          "sh:zeroOrOnePath, and no other property of SHACL");
    return out->kind == PATH_ALTERNATIVE ? read_list(r, operand.items[0], out)
                                         : read_parts(r, operand, out);
}

static trivet_status
read_path(path_reading *r, const shape_node *node, path **out)
{
    compiler *c = r->compiler;
    if (!(*out = arena_new(c->arena, path)))
        return out_of_memory(c->arena->budget, c->err);
    for (size_t i = 0; i < r->depth; i++)
        if (r->open[i] == node)
            return ill_formed(c, r->owner, "its path contains itself");
    if (r->depth == MAX_PATH_DEPTH || ++r->parts > MAX_PATH_PARTS)
        return error_set(c->err, TRIVET_LIMIT,
                         "the path of %s is more than %d deep, or has more than %d parts",
                         compiler_name(c, r->owner), MAX_PATH_DEPTH, MAX_PATH_PARTS);
    if (node->term.kind == TRIVET_IRI && node->key != RDF_nil) {
        **out = (path){PATH_LINK, .iri = &node->term};
        return TRIVET_OK;
    }
    r->open[r->depth++] = node;
    TRY(read_compound(r, node, *out));
    r->depth--;
    return TRIVET_OK;
}

trivet_status
compile_path(compiler *c, shape *owner, const shape_node *node)
{
    path *route;
    TRY(read_path(&(path_reading){.compiler = c, .owner = owner->node}, node, &route));
    owner->path = route;
    return TRIVET_OK;
}
