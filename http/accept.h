/* Content negotiation: which format a client gets, and which one it sent. */
#ifndef HTTP_ACCEPT_H
#define HTTP_ACCEPT_H

#include "http/form.h"

typedef enum { PAYLOAD_ROWS = 1, PAYLOAD_TRIPLES = 2, PAYLOAD_QUADS = 4 } payload_kind;

/* The best format for the Accept header, or TRIVET_FORMAT_AUTO if it rules them all out. A format=
 * parameter decides where the header has only wildcards to offer, or is a browser's. */
trivet_format accept_choose(span accept, const form *parameters, payload_kind kind);
/* Whether the Accept header is a browser's. RDF clients name HTML too, but as a last resort. */
bool accept_wants_page(span accept);
/* Whether the Accept-Encoding header allows gzip. */
bool accept_wants_gzip(span encodings);
/* Whether the Accept header allows JSON-LD, or any JSON, at all. */
bool accept_allows_jsonld(span accept);
/* Whether it asks for JSON-LD with the profile of the expanded form. */
bool accept_wants_expanded(span accept);

/* The Content-Type of a reply. */
const char *accept_content_type(trivet_format format);
/* The RDF format that a Content-Type names, or TRIVET_FORMAT_AUTO. */
trivet_format accept_rdf_format(span content_type);
/* The media types on offer, as a list for a message. */
const char *accept_offers(payload_kind kind);

#endif
