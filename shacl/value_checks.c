/* The constraints that look at one value node alone. */
#include <stdlib.h>

#include "rdf/datatype.h"
#include "shacl/evaluation.h"
#include "sparql/exec/expr/evaluate.h"

enum { STEP = 128 }; /* So many terms are read at a time. */

static trivet_status
check_class(validator *v, const constraint *k, node_set nodes, arena *a, verdict *out)
{
    node_set instances;
    TRY(lookup_instances(v->settings, &k->value->term, &nodes, &v->found, v->err));
    TRY(pair_list_take_keys(&v->found, a, &instances, v->err));
    for (size_t i = 0, next = 0; i < nodes.count; i++) {
        out[i] = next < instances.count && instances.ids[next] == nodes.ids[i];
        next += out[i];
    }
    return TRIVET_OK;
}

/* The classes of ids whose datatype is this one, whatever their text. */
static class_set
classes_of_datatype(span datatype)
{
    if (span_equal(datatype, SPAN(RDF_NS "langString")))
        return CLASS(TAG_LANGUAGE_STRING);
    if (span_equal(datatype, SPAN(RDF_NS "dirLangString")))
        return CLASS(TAG_DIRECTIONAL_STRING);
    switch (xsd_type_of(datatype)) {
    case XSD_STRING:
        return CLASS(TAG_STRING);
    case XSD_BOOLEAN:
        return CLASS(TAG_BOOLEAN);
    case XSD_INTEGER:
        return CLASS(TAG_INTEGER);
    case XSD_DECIMAL:
        return CLASS(TAG_DECIMAL_LAST + 1) - CLASS(TAG_DECIMAL);
    case XSD_DATE:
        return CLASS(TAG_DATE_LOCAL) | CLASS(TAG_DATE);
    case XSD_DATE_TIME:
        return CLASS(TAG_DATETIME_MILLIS + 1) - CLASS(TAG_DATETIME_LOCAL);
    default:
        return 0;
    }
}

static bool
is_valid_literal(const term *t, span datatype)
{
    if (!span_equal(t->datatype, datatype))
        return false;
    xsd_value value;
    value_from_term(t, &value);
    return value.kind != VALUE_OPAQUE || xsd_type_of(datatype) == XSD_UNKNOWN;
}

static trivet_status
check_datatype(validator *v, const constraint *k, node_set nodes, verdict *out)
{
    span datatype = k->value->term.text;
    class_set certain = classes_of_datatype(datatype);
    for (size_t done = 0; done < nodes.count; done += STEP) {
        term terms[STEP];
        const term_id *ids = nodes.ids + done;
        size_t count = MIN(nodes.count - done, STEP);
        TRY(watch_check(v->settings->watch, v->err));
        TRY(term_reader_read_some(v->reader, ids, count, CLASSES_TYPED, terms, v->err));
        for (size_t i = 0; i < count; i++)
            out[done + i] = id_is_in(ids[i], CLASSES_TYPED) ? is_valid_literal(&terms[i], datatype)
                                                            : id_is_in(ids[i], certain);
        term_reader_release(v->reader);
    }
    return TRIVET_OK;
}

/* SPARQL gives a time without a zone an implicit one, which each implementation chooses. So that no
 * verdict depends on that choice, it may be in any zone here, as in XML Schema's own ranges. */
static ordering
order_in_any_zone(const xsd_value *a, const xsd_value *b)
{
    if (a->kind == VALUE_MOMENT && b->kind == VALUE_MOMENT &&
        a->moment.has_zone != b->moment.has_zone &&
        llabs(moment_instant(&a->moment) - moment_instant(&b->moment)) <= WIDEST_ZONE_SECONDS)
        return ORDER_UNKNOWN;
    return value_compare(a, b);
}

trivet_status
compare_values(validator *v, const constraint *k, const term_id *values, const term_id *others,
               size_t count, verdict *out)
{
    xsd_value value, other;
    value_from_term(&k->value->term, &other);
    for (size_t done = 0; done < count; done += STEP) {
        term terms[STEP], other_terms[STEP];
        size_t step = MIN(count - done, STEP);
        TRY(watch_check(v->settings->watch, v->err));
        TRY(term_reader_read_some(v->reader, values + done, step, CLASSES_TEXT, terms, v->err));
        if (others)
            TRY(term_reader_read_some(v->reader, others + done, step, CLASSES_TEXT, other_terms,
                                      v->err));
        for (size_t i = 0; i < step; i++) {
            id_value(values[done + i], &terms[i], &value);
            if (others)
                id_value(others[done + i], &other_terms[i], &other);
            out[done + i] = k->orders >> order_in_any_zone(&value, &other) & 1;
        }
        term_reader_release(v->reader);
    }
    return TRIVET_OK;
}

static trivet_status
check_expression(validator *v, const expr *test, node_set nodes, verdict *out)
{
    const eval_settings *settings = v->settings;
    expr_context context = {settings->terms, settings->budget, settings->watch,
                            .batch_size = MIN(nodes.count, BATCH_MAX)};
    expr_program *program = NULL;
    trivet_status status =
        expr_compile(&context, test, (var_list){(var_id[]){TESTED_VALUE}, 1}, &program, v->err);
    memset(out, FAILS, nodes.count * sizeof *out);
    for (size_t done = 0; status == TRIVET_OK && done < nodes.count; done += BATCH_MAX) {
        batch part = {MIN(nodes.count - done, BATCH_MAX), &(term_id *){nodes.ids + done}};
        uint32_t passed[BATCH_MAX];
        size_t passed_count = 0;
        if ((status = watch_check(settings->watch, v->err)) == TRIVET_OK)
            status = expr_select(program, &part, passed, &passed_count, v->err);
        for (size_t i = 0; status == TRIVET_OK && i < passed_count; i++)
            out[done + passed[i]] = CONFORMS;
    }
    expr_program_free(program);
    return status;
}

trivet_status
check_values(validator *v, const constraint *k, node_set nodes, arena *a, verdict *out)
{
    if (!nodes.count)
        return TRIVET_OK;
    switch (k->check) {
    case CHECK_CLASS:
        return check_class(v, k, nodes, a, out);
    case CHECK_DATATYPE:
        return check_datatype(v, k, nodes, out);
    case CHECK_EXPRESSION:
        return check_expression(v, k->test, nodes, out);
    case CHECK_RANGE:
        return compare_values(v, k, nodes.ids, NULL, nodes.count, out);
    default:
        for (size_t i = 0; i < nodes.count; i++)
            out[i] = k->check == CHECK_IN ? node_set_find(k->nodes, nodes.ids[i]) != NOT_IN_SET
                                          : id_is_in(nodes.ids[i], k->classes);
        return TRIVET_OK;
    }
}
