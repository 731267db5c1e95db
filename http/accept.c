#include "http/accept.h"

#include "http/header.h"

enum { PAYLOAD_RDF = PAYLOAD_TRIPLES | PAYLOAD_QUADS };

typedef struct {
    trivet_format format;
    unsigned kinds;
    const char *content_type; /* NULL if only format= can ask for it. */
    const char *aliases;      /* Other media types for it, which no wildcard matches. */
    const char *names;        /* The values of format= that choose it. */
} offer;

/* The formats that the server can send, in its order of preference. */
static const offer offers[] = {
    {TRIVET_FORMAT_JSON, PAYLOAD_ROWS, "application/sparql-results+json",
     "application/json,text/javascript,application/javascript", "json,srj"},
    {TRIVET_FORMAT_XML, PAYLOAD_ROWS, "application/sparql-results+xml", "application/xml,text/xml",
     "xml,srx"},
    {TRIVET_FORMAT_CSV, PAYLOAD_ROWS, "text/csv; charset=utf-8", "", "csv"},
    {TRIVET_FORMAT_TSV, PAYLOAD_ROWS, "text/tab-separated-values; charset=utf-8", "text/plain",
     "tsv"},
    {TRIVET_FORMAT_TURTLE, PAYLOAD_TRIPLES, "text/turtle; charset=utf-8",
     "application/turtle,application/x-turtle,text/n3,text/rdf+n3,application/n3", "turtle,ttl,n3"},
    {TRIVET_FORMAT_NTRIPLES, PAYLOAD_TRIPLES, "application/n-triples", "text/plain", "ntriples,nt"},
    {TRIVET_FORMAT_RDFXML, PAYLOAD_TRIPLES, "application/rdf+xml", "application/xml,text/xml",
     "rdfxml,rdf+xml,rdf,xml"},
    {TRIVET_FORMAT_NQUADS, PAYLOAD_RDF, "application/n-quads", "text/x-nquads,text/nquads",
     "nquads,nq"},
    {TRIVET_FORMAT_TRIG, PAYLOAD_RDF, "application/trig", "application/x-trig,text/trig", "trig"},
    {TRIVET_FORMAT_JSONLD, PAYLOAD_RDF, "application/ld+json", "", "jsonld,json-ld"},
    {TRIVET_FORMAT_SPREADSHEET, PAYLOAD_ROWS | PAYLOAD_TRIPLES, NULL, "", "spreadsheet"},
};

typedef enum { MATCH_NONE, MATCH_ANY, MATCH_FAMILY, MATCH_ALIAS, MATCH_EXACT } match;

typedef struct {
    match match;
    unsigned quality, position;
} rating;

static bool
list_has(const char *list, span word)
{
    for (span rest = span_of(list); rest.size;)
        if (span_equal_ignoring_case(header_next(&rest, ','), word))
            return true;
    return false;
}

static match
match_range(const offer *o, span range)
{
    if (!o->content_type)
        return MATCH_NONE;
    span type = header_value(span_of(o->content_type));
    if (span_equal_ignoring_case(range, type))
        return MATCH_EXACT;
    if (span_equal(range, SPAN("*/*")) || span_equal(range, SPAN("*")))
        return MATCH_ANY;
    if (list_has(o->aliases, range))
        return MATCH_ALIAS;
    bool family = span_equal_ignoring_case(header_next(&range, '/'), header_next(&type, '/'));
    return family && span_equal(range, SPAN("*")) ? MATCH_FAMILY : MATCH_NONE;
}

/* The most specific range that covers an offer sets its quality. */
static rating
rate(const offer *o, span accept)
{
    rating best = {0};
    for (unsigned position = 0; accept.size && best.match != MATCH_EXACT; position++) {
        span element = header_next(&accept, ',');
        match found = match_range(o, header_value(element));
        if (found > best.match)
            best = (rating){found, header_quality(element), position};
    }
    return best;
}

static bool
is_better(rating a, rating b)
{
    if (a.quality != b.quality)
        return a.quality > b.quality;
    return a.match != b.match ? a.match > b.match : a.position < b.position;
}

static trivet_format
format_by_parameter(const form *parameters, payload_kind kind)
{
    for (size_t f = 0; f < parameters->count; f++) {
        const form_field *field = &parameters->fields[f];
        if (!span_equal(field->name, SPAN("format")) && !span_equal(field->name, SPAN("output")))
            continue;
        FOR_EACH (o, offers, COUNT_OF(offers))
            if ((o->kinds & kind) &&
                (list_has(o->names, field->value) || match_range(o, field->value) >= MATCH_ALIAS))
                return o->format;
    }
    return TRIVET_FORMAT_AUTO;
}

trivet_format
accept_choose(span accept, const form *parameters, payload_kind kind)
{
    /* Fast path: most clients send a single media type, exactly as the table has it. */
    FOR_EACH (o, offers, COUNT_OF(offers))
        if ((o->kinds & kind) && o->content_type &&
            span_equal(accept, (span){o->content_type, strcspn(o->content_type, ";")}))
            return o->format;
    if (!accept.size)
        accept = SPAN("*/*");
    trivet_format chosen = TRIVET_FORMAT_AUTO;
    rating best = {0};
    FOR_EACH (o, offers, COUNT_OF(offers)) {
        rating found = (o->kinds & kind) ? rate(o, accept) : (rating){0};
        if (found.quality && is_better(found, best)) {
            best = found;
            chosen = o->format;
        }
    }
    if (best.match >= MATCH_ALIAS && !accept_wants_page(accept))
        return chosen;
    trivet_format named = format_by_parameter(parameters, kind);
    return named != TRIVET_FORMAT_AUTO ? named : chosen;
}

static unsigned
quality_in(span list, const char *word)
{
    while (list.size) {
        span element = header_next(&list, ',');
        if (header_is(element, word))
            return header_quality(element);
    }
    return 0;
}

bool
accept_wants_page(span accept)
{
    return quality_in(accept, "text/html") == FULL_QUALITY;
}

bool
accept_wants_gzip(span encodings)
{
    return quality_in(encodings, "gzip") > 0;
}

bool
accept_allows_jsonld(span accept)
{
    const offer any_json = {.content_type = "application/ld+json", .aliases = "application/json"};
    return !accept.size || rate(&any_json, accept).quality > 0;
}

bool
accept_wants_expanded(span accept)
{
    while (accept.size) {
        span element = header_next(&accept, ',');
        if (!header_is(element, "application/ld+json"))
            continue;
        for (span profiles = header_parameter(element, "profile"); profiles.size;)
            if (span_equal(header_next(&profiles, ' '),
                           SPAN("http://www.w3.org/ns/json-ld#expanded")))
                return true;
        break;
    }
    return false;
}

const char *
accept_content_type(trivet_format format)
{
    FOR_EACH (o, offers, COUNT_OF(offers))
        if (o->format == format && o->content_type)
            return o->content_type;
    return "text/csv; charset=utf-8"; /* For spreadsheets. */
}

trivet_format
accept_rdf_format(span content_type)
{
    if (list_has("application/x-ld+ndjson,text/html", header_value(content_type)))
        return TRIVET_FORMAT_JSONLD;
    FOR_EACH (o, offers, COUNT_OF(offers))
        if ((o->kinds & PAYLOAD_RDF) && match_range(o, header_value(content_type)) >= MATCH_ALIAS)
            return o->format;
    return TRIVET_FORMAT_AUTO;
}

const char *
accept_offers(payload_kind kind)
{
    if (kind == PAYLOAD_ROWS)
        return "application/sparql-results+json, application/sparql-results+xml, text/csv or "
               "text/tab-separated-values";
    if (kind == PAYLOAD_QUADS)
        return "application/n-quads, application/trig or application/ld+json";
    return "text/turtle, application/n-triples, application/rdf+xml, application/n-quads, "
           "application/trig or application/ld+json";
}
