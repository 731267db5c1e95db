/* What a shapes graph asks for beyond itself: imports, entailment and rules. */
#include "shacl/compiler.h"

/* These vocabularies have no shapes, so nothing is missed without them. */
static bool
is_plain_vocabulary(span iri)
{
    static const char *const namespaces[] = {SH_NS,
                                             RDF_NS,
                                             RDFS_NS,
                                             OWL_NS,
                                             XSD_NS,
                                             "http://www.w3.org/2004/02/skos/core#",
                                             "http://purl.org/dc/terms/",
                                             "http://purl.org/dc/elements/1.1/"};
    for (size_t i = 0; i < COUNT_OF(namespaces); i++)
        if (iri.size + 1 >= strlen(namespaces[i]) && span_starts_with(span_of(namespaces[i]), iri))
            return true;
    return false;
}

static bool
is_given(const shape_node *ontology)
{
    return ontology->is_version || node_list_has(node_values(ontology, RDF_type), OWL_Ontology) ||
           node_value(ontology, SH_declare) || is_plain_vocabulary(ontology->term.text);
}

static void
note_missing_imports(compiler *c, node_list nodes)
{
    uint64_t walk = ++c->graph.walks;
    for (size_t i = 0; i < nodes.count; i++) {
        node_list imports = node_values(nodes.items[i], OWL_imports);
        for (size_t j = 0; j < imports.count; j++) {
            shape_node *imported = imports.items[j];
            if (imported->last_walk == walk || is_given(imported))
                continue;
            imported->last_walk = walk;
            const char *name = compiler_name(c, imported);
            shape_set_warn(c->shapes, "the shapes import %s, which was not given", name);
            if (!c->shapes->missing_import)
                c->shapes->missing_import = name;
        }
    }
}

static trivet_status
check_entailment(compiler *c, const shape_node *node)
{
    node_list regimes = node_values(node, SH_entailment);
    for (size_t i = 0; i < regimes.count; i++)
        if (!span_equal(regimes.items[i]->term.text,
                        SPAN("http://www.w3.org/ns/entailment/Simple")))
            return unsupported(c, node,
                               "it asks for sh:entailment %s, but only the store's own rules apply",
                               compiler_name(c, regimes.items[i]));
    return TRIVET_OK;
}

/* Rules are a step of their own before validation, unless sh:entailment asks for them. */
static void
note_rules(compiler *c, node_list nodes)
{
    size_t count = 0;
    for (size_t i = 0; i < nodes.count; i++)
        count += node_values(nodes.items[i], SH_rule).count +
                 node_values(nodes.items[i], SH_values).count;
    if (count)
        shape_set_warn(c->shapes,
                       "%zu rule%s (sh:rule, sh:values) %s not run; the data is validated as it is",
                       count, count == 1 ? "" : "s", count == 1 ? "was" : "were");
}

trivet_status
check_requirements(compiler *c)
{
    node_list nodes = c->graph.nodes;
    note_missing_imports(c, nodes);
    note_rules(c, nodes);
    for (size_t i = 0; i < nodes.count; i++)
        TRY(compiler_tolerate(c, check_entailment(c, nodes.items[i])));
    return TRIVET_OK;
}
