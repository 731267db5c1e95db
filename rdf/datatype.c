#include "rdf/datatype.h"

static const span iris[XSD_TYPE_COUNT] = {
#define X(constant, name) [XSD_##constant] = {XSD_NS name, sizeof(XSD_NS name) - 1},
    XSD_TYPES(X)
#undef X
};

xsd_type
xsd_type_of(span iri)
{
    enum { PREFIX = sizeof XSD_NS - 1 };
    if (iri.size <= PREFIX || memcmp(iri.data, XSD_NS, PREFIX) != 0)
        return XSD_UNKNOWN;
        /* Spelt out, so that every comparison is of a constant length and compiles to a few loads.
         */
#define X(constant, name)                                                                          \
    if (iri.size - PREFIX == sizeof(name) - 1 &&                                                   \
        memcmp(iri.data + PREFIX, name, sizeof(name) - 1) == 0)                                    \
        return XSD_##constant;
    XSD_TYPES(X)
#undef X
    return XSD_UNKNOWN;
}

span
xsd_type_iri(xsd_type type)
{
    return iris[type];
}
