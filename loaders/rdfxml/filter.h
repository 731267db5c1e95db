/* What the filter's handling of elements, in filter.c, shares with that of attributes. */
#ifndef LOADERS_RDFXML_FILTER_H
#define LOADERS_RDFXML_FILTER_H

#include <assert.h>

#include "base/hash.h"
#include "loaders/rdfxml/skeleton.h"
#include "loaders/rdfxml/xml_literal.h"

/* What an element may hold. */
typedef enum {
    HOLDS_NODES,
    HOLDS_PROPERTIES,
    HOLDS_VALUE,  /* Text, or one node element. */
    HOLDS_TRIPLE, /* One node element, whose one triple is the value. */
    HOLDS_XML,
    HOLDS_NOTHING,
} content_kind;

/* Text in the filter's `scopes`, by offset, since that buffer moves as it grows. */
typedef struct {
    size_t start, size;
} scoped;

/* An open element. */
typedef struct {
    content_kind holds;
    bool in_skeleton; /* Raptor was given the start tag, and must be given the end tag. */
    bool name_is_bad;
    bool has_version; /* rdf:version is in scope, and with it the syntax of RDF 1.2. */
    bool has_child;
    trivet_term_kind reifier_kind;
    scoped base, language, direction, datatype, reifier;
    size_t scopes_size; /* The size of `scopes` before the element started. */
} frame;

typedef struct {
    const reader_options *options;
    const reader_sink *sink;
    skeleton *skeleton;
    frame *frames; /* The first stands for the document. */
    size_t depth, frame_capacity;
    buffer scopes, text, resolved, name, language;
    xml_literal xml;
    xml_handler handler;
    string_table id_hashes;
    size_t skipped_depth;  /* Of open elements whose events are ignored after an error. */
    bool text_was_skipped; /* Since the last tag. One text may come in several events. */
} filter;

/* An element's attributes: those of RDF/XML's own syntax, and then its property attributes. */
typedef struct {
    span about, resource, node_id, id, parse_type, datatype;
    span annotation, annotation_node_id, version;
    xml_attribute *properties;
    size_t property_count;
} attribute_set;

#define QUOTED_NAME "%.*s%s%.*s"
#define NAME_ARGS(name)                                                                            \
    SPAN_ARGS((name)->prefix), (name)->prefix.size ? ":" : "", SPAN_ARGS((name)->local)

static inline frame *
top(const filter *f)
{
    assert(f->depth > 0);
    return &f->frames[f->depth - 1];
}

static inline span
text_of(const filter *f, scoped s)
{
    return (span){buffer_span(&f->scopes).data + s.start, s.size};
}

static inline trivet_status
keep_in_scope(filter *f, span text, scoped *out, trivet_error *err)
{
    *out = (scoped){f->scopes.size, text.size};
    buffer_put_span(&f->scopes, text);
    return buffer_status(&f->scopes, err);
}

static inline bool
is_named(const xml_name *name, span iri, span local)
{
    return span_equal(name->local, local) && span_equal(name->iri, iri);
}

/* attributes.c */

/* Known by its address, since a document may hold the same text. */
extern const span rdfxml_bad_term;

typedef enum { AS_NODE, AS_PROPERTY, AS_ATTRIBUTE } name_use;

/* Reports a syntax error and returns TRIVET_OK, if errors are skipped. Other statuses pass. */
trivet_status rdfxml_skip_error(const filter *f, trivet_status status, trivet_error *err);
/* The same for the result of checking *text, which is then replaced if it is bad. */
trivet_status rdfxml_skip_bad_term(const filter *f, trivet_status status, span *text,
                                   trivet_error *err);
/* Makes *reference absolute, unless it is absent. The result is valid until the next call. */
trivet_status rdfxml_resolve(filter *f, span *reference, trivet_error *err);
trivet_status rdfxml_check_xml_name(filter *f, span value, trivet_error *err);
/* The forbidden names are those of sections 7.2.2 to 7.2.7 of RDF 1.1 XML Syntax. */
trivet_status rdfxml_check_name(const xml_name *name, name_use use, trivet_error *err);
/* The IRI that an rdf:ID is appended to: the base without its fragment. */
span rdfxml_id_base(const filter *f);
/* Text as a literal with an element's language and direction. It lasts until the next call. */
trivet_status rdfxml_string_in(filter *f, const frame *element, span text, term *out,
                               trivet_error *err);
trivet_status rdfxml_classify_attributes(filter *f, xml_attribute *attributes, size_t count,
                                         attribute_set *set, trivet_error *err);

#endif
