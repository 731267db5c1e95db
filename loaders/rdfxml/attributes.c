/* Checks the names and attributes of RDF/XML, and keeps what they put in scope. */
#include <libxml/tree.h>

#include "loaders/grammar.h"
#include "loaders/rdfxml/filter.h"
#include "rdf/iri.h"
#include "rdf/language_tag.h"
#include "rdf/token.h"

/* How many uses of rdf:ID are remembered, so that a second use of one can be refused. */
enum { CHECKED_IDS = 50000 };

const span rdfxml_bad_term = {SKELETON_BAD_TERM, sizeof SKELETON_BAD_TERM - 1};

/* Checks and values */

trivet_status
rdfxml_skip_error(const filter *f, trivet_status status, trivet_error *err)
{
    if (status != TRIVET_SYNTAX || !f->sink->skipped)
        return status;
    trivet_error cause = *err;
    xml_locate(f->handler.reader, &cause);
    return f->sink->skipped(f->sink->context, &cause, err);
}

trivet_status
rdfxml_skip_bad_term(const filter *f, trivet_status status, span *text, trivet_error *err)
{
    if (status == TRIVET_SYNTAX)
        *text = rdfxml_bad_term;
    return rdfxml_skip_error(f, status, err);
}

static trivet_status
check_iri(span iri, trivet_error *err)
{
    if (iri_is_writable(iri))
        return TRIVET_OK;
    return error_set(err, TRIVET_SYNTAX,
                     "\"%.*s\" is no IRI: spaces and <>\"{}|^`\\ must be written with %%",
                     SPAN_ARGS(iri));
}

trivet_status
rdfxml_resolve(filter *f, span *reference, trivet_error *err)
{
    if (!reference->data || reference->data == rdfxml_bad_term.data)
        return TRIVET_OK;
    TRY(rdfxml_skip_bad_term(f, check_iri(*reference, err), reference, err));
    if (reference->data == rdfxml_bad_term.data || iri_is_absolute(*reference))
        return TRIVET_OK;
    span base = text_of(f, top(f)->base);
    if (!base.size || skeleton_is_bad_term(base))
        return rdfxml_skip_bad_term(
            f, error_set(err, TRIVET_SYNTAX, NO_BASE, SPAN_ARGS(*reference)), reference, err);
    f->resolved.size = 0;
    iri_resolve(&f->resolved, base, *reference);
    *reference = buffer_span(&f->resolved);
    return buffer_status(&f->resolved, err);
}

static trivet_status
check_namespace(const xml_name *name, trivet_error *err)
{
    if (!name->iri.size)
        return error_set(
            err, TRIVET_SYNTAX,
            "'%.*s' has no namespace, which RDF/XML requires; is this another kind of XML?",
            SPAN_ARGS(name->local));
    if (!iri_is_absolute(name->iri))
        return error_set(err, TRIVET_SYNTAX, "the namespace \"%.*s\" is not an absolute IRI",
                         SPAN_ARGS(name->iri));
    return check_iri(name->iri, err);
}

trivet_status
rdfxml_check_xml_name(filter *f, span value, trivet_error *err)
{
    if (!value.data)
        return TRIVET_OK;
    f->name.size = 0;
    buffer_put_span(&f->name, value);
    const char *string = buffer_string(&f->name);
    TRY(buffer_status(&f->name, err));
    if (xmlValidateNCName((const xmlChar *)string, 0) == 0)
        return TRIVET_OK;
    return error_set(err, TRIVET_SYNTAX,
                     "rdf:ID and rdf:nodeID take an XML name, which \"%.*s\" is not",
                     SPAN_ARGS(value));
}

span
rdfxml_id_base(const filter *f)
{
    span base = text_of(f, top(f)->base);
    const char *fragment = memchr(base.data, '#', base.size);
    return (span){base.data, fragment ? (size_t)(fragment - base.data) : base.size};
}

static trivet_status
check_id(filter *f, span id, trivet_error *err)
{
    TRY(rdfxml_check_xml_name(f, id, err));
    span base = rdfxml_id_base(f);
    if (!base.size || skeleton_is_bad_term(base))
        return error_set(err, TRIVET_SYNTAX, "rdf:ID needs a base IRI, and there is none (--base)");
    uint64_t hash = hash_bytes(id.data, id.size, hash_bytes(base.data, base.size, 0));
    span key = {(const char *)&hash, sizeof hash};
    if (string_table_find(&f->id_hashes, key) != STRING_ABSENT)
        return error_set(err, TRIVET_SYNTAX, "the rdf:ID \"%.*s\" is used twice", SPAN_ARGS(id));
    if (f->id_hashes.count < CHECKED_IDS && string_table_add(&f->id_hashes, key) == STRING_ABSENT)
        return out_of_memory(f->options->budget, err);
    return TRIVET_OK;
}

static trivet_status
check_language(span tag, trivet_error *err)
{
    if (!tag.size || token_is_langtag(tag))
        return TRIVET_OK;
    return error_set(err, TRIVET_SYNTAX, "\"%.*s\" is no language tag, such as en or en-US",
                     SPAN_ARGS(tag));
}

trivet_status
rdfxml_check_name(const xml_name *name, name_use use, trivet_error *err)
{
    static const char *const syntax_terms[] = {
        "RDF",    "ID",       "about", "parseType", "resource",
        "nodeID", "datatype", "bagID", "aboutEach", "aboutEachPrefix"};
    static const char *const uses[] = {"a node element", "a property element", "an attribute"};
    if (!span_equal(name->iri, SPAN(RDF_NS)))
        return check_namespace(name, err);
    bool forbidden = (use != AS_NODE && span_equal(name->local, SPAN("Description"))) ||
                     (use != AS_PROPERTY && span_equal(name->local, SPAN("li")));
    for (size_t i = 0; i < COUNT_OF(syntax_terms); i++)
        forbidden |= span_equal(name->local, span_of(syntax_terms[i]));
    if (!forbidden)
        return TRIVET_OK;
    return error_set(err, TRIVET_SYNTAX, QUOTED_NAME " is not allowed as %s", NAME_ARGS(name),
                     uses[use]);
}

/* Attributes */

static trivet_status
apply_xml_attribute(filter *f, const xml_attribute *a, trivet_error *err)
{
    span value = a->value;
    if (is_named(&a->name, SPAN(XML_NS), SPAN("lang"))) {
        TRY(rdfxml_skip_bad_term(f, check_language(value, err), &value, err));
        return keep_in_scope(f, value, &top(f)->language, err);
    }
    if (!is_named(&a->name, SPAN(XML_NS), SPAN("base")))
        return TRIVET_OK;
    TRY(rdfxml_resolve(f, &value, err));
    return keep_in_scope(f, value, &top(f)->base, err);
}

static bool
is_reserved_for_xml(const xml_name *name)
{
    span start = name->prefix.size ? name->prefix : name->local;
    return start.size >= 3 && span_equal_ignoring_case((span){start.data, 3}, SPAN("xml"));
}

/* Returns the field for an attribute of RDF/XML's own, or NULL. Old documents omit their prefix. */
static span *
syntax_attribute(attribute_set *set, const xml_name *name)
{
    const struct {
        span local, *field;
    } known[] = {
        {SPAN("about"), &set->about},
        {SPAN("resource"), &set->resource},
        {SPAN("datatype"), &set->datatype},
        {SPAN("nodeID"), &set->node_id},
        {SPAN("ID"), &set->id},
        {SPAN("parseType"), &set->parse_type},
        {SPAN("annotation"), &set->annotation},
        {SPAN("annotationNodeID"), &set->annotation_node_id},
        {SPAN("version"), &set->version},
    };
    if (name->iri.size && !span_equal(name->iri, SPAN(RDF_NS)))
        return NULL;
    enum { OLD_ATTRIBUTES = 6 };
    for (size_t i = 0; i < (name->iri.size ? COUNT_OF(known) : OLD_ATTRIBUTES); i++)
        if (span_equal(name->local, known[i].local))
            return known[i].field;
    return NULL;
}

/* Takes its:dir and its:version out of the property attributes, which they are in RDF 1.1. */
static trivet_status
apply_its_attributes(filter *f, attribute_set *set, trivet_error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->property_count; i++) {
        xml_attribute a = set->properties[i];
        if (is_named(&a.name, SPAN(ITS_NS), SPAN("dir"))) {
            if (a.value.size && !is_base_direction(a.value))
                TRY(rdfxml_skip_bad_term(f, error_set(err, TRIVET_SYNTAX, "its:dir is ltr or rtl"),
                                         &a.value, err));
            TRY(keep_in_scope(f, a.value, &top(f)->direction, err));
        } else if (!is_named(&a.name, SPAN(ITS_NS), SPAN("version"))) {
            set->properties[kept++] = a;
        }
    }
    set->property_count = kept;
    return TRIVET_OK;
}

trivet_status
rdfxml_string_in(filter *f, const frame *element, span text, term *out, trivet_error *err)
{
    span language = text_of(f, element->language), direction = text_of(f, element->direction);
    if (language.size && direction.size)
        language = skeleton_is_bad_term(direction)
                       ? rdfxml_bad_term
                       : language_with_direction(&f->language, language, direction);
    *out = term_language_string(text, language);
    return buffer_status(&f->language, err);
}

trivet_status
rdfxml_classify_attributes(filter *f, xml_attribute *attributes, size_t count, attribute_set *set,
                           trivet_error *err)
{
    *set = (attribute_set){.properties = attributes};
    for (size_t i = 0; i < count; i++) {
        span *field = syntax_attribute(set, &attributes[i].name);
        if (field)
            *field = attributes[i].value;
        else if (is_reserved_for_xml(&attributes[i].name))
            TRY(apply_xml_attribute(f, &attributes[i], err));
        else
            attributes[set->property_count++] = attributes[i];
    }
    if ((top(f)->has_version |= set->version.data != NULL))
        TRY(apply_its_attributes(f, set, err));
    if (set->id.data)
        TRY(rdfxml_skip_bad_term(f, check_id(f, set->id, err), &set->id, err));
    return rdfxml_skip_bad_term(f, rdfxml_check_xml_name(f, set->node_id, err), &set->node_id, err);
}
