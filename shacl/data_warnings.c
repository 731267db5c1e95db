/* Two mistakes that let data conform for want of its ontology. SHACL reads the classes of the data
 * graph alone, and follows none of its imports. */
#include "shacl/report.h"
#include "shacl/wording.h"

typedef struct {
    report *report;
    pair_list found;
    arena scratch;
    term_reader *reader;
} data_check;

static trivet_status
add_ends(data_check *c, shacl_word predicate, unsigned position, const node_set *among,
         trivet_error *err)
{
    term iri = term_iri(word_iri(predicate));
    return lookup_ends(c->report->settings, &iri, position, among, &c->found, err);
}

static trivet_status
warn_of_imports(data_check *c, trivet_error *err)
{
    node_set imported, given;
    term ontology = term_iri(word_iri(OWL_Ontology));
    TRY(add_ends(c, OWL_imports, OBJECT, NULL, err));
    TRY(pair_list_take_keys(&c->found, &c->scratch, &imported, err));
    TRY(add_ends(c, OWL_versionIRI, OBJECT, &imported, err));
    TRY(lookup_instances(c->report->settings, &ontology, &imported, &c->found, err));
    TRY(pair_list_take_keys(&c->found, &c->scratch, &given, err));
    if (given.count == imported.count)
        return TRIVET_OK;
    size_t first = 0;
    while (first < given.count && given.ids[first] == imported.ids[first])
        first++;
    shape_node missing = {0};
    TRY(term_reader_open(c->report->settings->terms, &c->reader, err));
    TRY(term_reader_read(c->reader, &imported.ids[first], 1, &missing.term, err));
    shape_set_warn(&c->report->shapes,
                   "the data was validated without %zu of its imports, such as %s",
                   imported.count - given.count, wording_name(&c->report->shapes, &missing));
    return TRIVET_OK;
}

static trivet_status
warn_of_subclasses(data_check *c, trivet_error *err)
{
    if (!c->report->shapes.has_subclasses)
        return TRIVET_OK;
    TRY(add_ends(c, RDFS_subClassOf, OBJECT, NULL, err));
    if (!c->found.count)
        shape_set_warn(&c->report->shapes,
                       "the shapes have rdfs:subClassOf and the data has none, but only the "
                       "data's counts; the ontology may belong in the data too");
    return TRIVET_OK;
}

trivet_status
report_warn_of_data(report *r, trivet_error *err)
{
    data_check c = {r, .found.budget = r->settings->budget, .scratch.budget = r->settings->budget};
    trivet_status status = warn_of_imports(&c, err);
    if (status == TRIVET_OK)
        status = warn_of_subclasses(&c, err);
    term_reader_close(c.reader);
    pair_list_free(&c.found);
    arena_free(&c.scratch);
    return status;
}
