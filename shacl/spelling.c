/* Finds terms that are misspelt, or newer than SHACL 1.0. Each would otherwise be a constraint or a
 * target that nothing checks. */
#include "base/edit_distance.h"
#include "shacl/compiler.h"

static span
name_in_shacl(const shape_node *node)
{
    size_t skipped = sizeof SH_NS - 1;
    return (span){node->term.text.data + skipped, node->term.text.size - skipped};
}

/* WORD_COUNT if none from `first` to `last` is near. */
static shacl_word
nearest_word(const shape_node *unknown, shacl_word first, shacl_word last)
{
    shacl_word nearest = WORD_COUNT;
    size_t least = suggestion_limit(name_in_shacl(unknown)) + 1;
    for (shacl_word word = first; word <= last; word++) {
        size_t edits = edit_distance(name_in_shacl(unknown), span_of(word_name(word)), least);
        if (edits < least) {
            least = edits;
            nearest = word;
        }
    }
    return nearest;
}

/* Properties */

static bool
is_unknown_property(const shape_node *predicate)
{
    return predicate->key > LAST_SHAPE_PROPERTY && !predicate->is_parameter &&
           is_in_shacl_namespace(&predicate->term);
}

shacl_word
property_meant(const shape_node *predicate)
{
    if (!is_unknown_property(predicate))
        return MIN(predicate->key, WORD_COUNT);
    shacl_word nearest = nearest_word(predicate, 0, LAST_SHAPE_PROPERTY);
    return nearest == WORD_COUNT && span_starts_with(name_in_shacl(predicate), SPAN("target"))
               ? SH_target
               : nearest;
}

/* A query also belongs to a node that is its own constraint or target, or a type of targets. */
static bool
may_have_query(const shape_node *node)
{
    return node_list_has(node_values(node, SH_sparql), node->key) ||
           node_list_has(node_values(node, SH_target), node->key) ||
           node_list_has(node_values(node, RDF_type), SH_SPARQLTargetType);
}

trivet_status
check_property(compiler *c, const shape_node *node, const shape_node *predicate)
{
    if (predicate->key == SH_js || predicate->key == SH_expression)
        return unsupported(c, node, "sh:%s is not supported; write the constraint with sh:sparql",
                           word_name(predicate->key));
    if ((predicate->key == SH_select || predicate->key == SH_ask) && !may_have_query(node))
        return unsupported(c, node,
                           "sh:%s is no property of a shape; write sh:sparql [ sh:select ... ]",
                           word_name(predicate->key));
    if (!is_unknown_property(predicate))
        return TRIVET_OK;
    shacl_word meant = nearest_word(predicate, 0, LAST_SHAPE_PROPERTY);
    if (meant == WORD_COUNT)
        return unsupported(c, node, "%s is no property of a shape in SHACL Core or SHACL-SPARQL",
                           compiler_name(c, predicate));
    return unsupported(c, node, "%s is no property of a shape; did you mean sh:%s?",
                       compiler_name(c, predicate), word_name(meant));
}

/* Classes and the namespace */

static trivet_status
check_types(compiler *c, const shape_node *node)
{
    node_list types = node_values(node, RDF_type);
    for (size_t i = 0; i < types.count; i++) {
        const shape_node *type = types.items[i];
        if (type->key < WORD_COUNT || !is_in_shacl_namespace(&type->term))
            continue;
        shacl_word meant = nearest_word(type, SH_NodeShape, SH_ConstraintComponent);
        if (meant != WORD_COUNT)
            return unsupported(c, node, "%s is no class of SHACL; did you mean sh:%s?",
                               compiler_name(c, type), word_name(meant));
    }
    return TRIVET_OK;
}

static trivet_status
check_namespace(compiler *c, const shape_node *node)
{
    static const char *const mistakes[] = {"https://www.w3.org/ns/shacl#",
                                           "http://w3.org/ns/shacl#", "http://www.w3.org/ns/shacl/",
                                           "http://www.w3.org/ns/shacl"};
    span iri = node->term.text;
    for (size_t i = 0; i < COUNT_OF(mistakes) && node->term.kind == TRIVET_IRI; i++) {
        size_t size = strlen(mistakes[i]);
        if (!span_starts_with(iri, span_of(mistakes[i])))
            continue;
        for (shacl_word word = 0; word <= LAST_PARAMETER; word++)
            if (span_equal((span){iri.data + size, iri.size - size}, span_of(word_name(word))))
                return unsupported(c, node, "the namespace of SHACL is <" SH_NS ">, not <%s>",
                                   mistakes[i]);
    }
    return TRIVET_OK;
}

trivet_status
check_spelling(compiler *c, const shape_node *node)
{
    TRY(check_namespace(c, node));
    return check_types(c, node);
}
