/* The IRIs that have a meaning in a shapes graph. */
#ifndef SHACL_VOCABULARY_H
#define SHACL_VOCABULARY_H

#include "rdf/term.h"

#define SH_NS "http://www.w3.org/ns/shacl#"

/* clang-format off */

/* X(local name). The properties that a shape may have. */
#define SHAPE_PROPERTIES(X)                                                                        \
    X(targetClass) X(targetNode) X(targetSubjectsOf) X(targetObjectsOf) X(target)                  \
    X(class) X(datatype) X(nodeKind) X(minCount) X(maxCount) X(minExclusive) X(minInclusive)       \
    X(maxExclusive) X(maxInclusive) X(minLength) X(maxLength) X(pattern) X(flags) X(languageIn)    \
    X(uniqueLang) X(equals) X(disjoint) X(lessThan) X(lessThanOrEquals) X(not) X(and) X(or)        \
    X(xone) X(node) X(property) X(qualifiedValueShape) X(qualifiedMinCount) X(qualifiedMaxCount)   \
    X(qualifiedValueShapesDisjoint) X(closed) X(ignoredProperties) X(hasValue) X(in) X(sparql)     \
    X(js) X(expression)                                                                            \
    X(path) X(severity) X(message) X(deactivated) X(name) X(description) X(order) X(group)         \
    X(defaultValue) X(rule) X(values) X(optional) X(parameter) X(labelTemplate) X(returnType)      \
    X(select) X(ask) X(construct) X(prefixes) X(declare) X(validator) X(nodeValidator)             \
    X(propertyValidator) X(entailment) X(shapesGraph) X(suggestedShapesGraph)

/* The rest of SHACL's namespace that is read. */
#define OTHER_SHACL_WORDS(X)                                                                       \
    X(prefix) X(namespace) X(inversePath) X(alternativePath) X(zeroOrMorePath) X(oneOrMorePath)    \
    X(zeroOrOnePath) X(NodeShape) X(PropertyShape) X(ShapeClass) X(ConstraintComponent)            \
    X(SPARQLTargetType) X(Warning) X(Info)                                                         \
    X(IRI) X(BlankNode) X(Literal) X(BlankNodeOrIRI) X(BlankNodeOrLiteral) X(IRIOrLiteral)

/* X(constant, IRI) */
#define OTHER_WORDS(X)                                                                             \
    X(RDF_type, RDF_NS "type") X(RDF_first, RDF_NS "first") X(RDF_rest, RDF_NS "rest")             \
    X(RDF_nil, RDF_NS "nil") X(RDFS_subClassOf, RDFS_NS "subClassOf")                              \
    X(RDFS_Class, RDFS_NS "Class") X(RDFS_label, RDFS_NS "label") X(OWL_Class, OWL_NS "Class")     \
    X(OWL_imports, OWL_NS "imports") X(OWL_versionIRI, OWL_NS "versionIRI")                        \
    X(OWL_Ontology, OWL_NS "Ontology")

typedef enum {
#define X(name) SH_##name,
    SHAPE_PROPERTIES(X) OTHER_SHACL_WORDS(X)
#undef X
#define X(constant, iri) constant,
    OTHER_WORDS(X)
#undef X
    WORD_COUNT,

    /* Each of these ends a part of SHAPE_PROPERTIES. */
    LAST_TARGET = SH_target,
    LAST_PARAMETER = SH_expression,
    LAST_SHAPE_PROPERTY = SH_suggestedShapesGraph,
} shacl_word;

/* clang-format on */

span word_iri(shacl_word word);
/* What follows the #. */
const char *word_name(shacl_word word);
/* WORD_COUNT for any other term. */
shacl_word word_of(const term *t);

static inline bool
is_in_shacl_namespace(const term *t)
{
    return t->kind == TRIVET_IRI && span_starts_with(t->text, SPAN(SH_NS));
}

#endif
