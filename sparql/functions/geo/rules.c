#include "sparql/functions/geo/rules.h"

#include "indexes/geo/geometry/literal.h"
#include "sparql/functions/namespaces.h"

extern const function_definition geo_relation_functions[];

#define LINK(name)                                                                                 \
    &(path)                                                                                        \
    {                                                                                              \
        PATH_LINK, .iri = &(term)                                                                  \
        {                                                                                          \
            TRIVET_IRI, .text = { GEO_NS name, sizeof(GEO_NS name) - 1 }                           \
        }                                                                                          \
    }

static path *default_geometry[] = {LINK("hasDefaultGeometry")};
static path *serializations[] = {LINK("asWKT"), LINK("asGML"), LINK("asGeoJSON"),
                                 LINK("hasSerialization")};
static path *steps[] = {
    &(path){PATH_ZERO_OR_ONE, .parts = default_geometry, .count = COUNT_OF(default_geometry)},
    &(path){PATH_ALTERNATIVE, .parts = serializations, .count = COUNT_OF(serializations)},
};

/* From a feature or a geometry to its literals. The optional first step makes one rule of the
 * standard's four. */
static const path to_literals = {PATH_SEQUENCE, .parts = steps, .count = COUNT_OF(steps)};

/* What follows the namespace; empty if the IRI is in another. */
static span
name_in(span iri, span space)
{
    return span_starts_with(iri, space) ? (span){iri.data + space.size, iri.size - space.size}
                                        : SPAN("");
}

predicate_rule
geo_rule_for(span predicate)
{
    span name = name_in(predicate, SPAN(GEO_NS));
    if (span_starts_with(name, SPAN("sf")) || span_starts_with(name, SPAN("eh")) ||
        span_starts_with(name, SPAN("rcc8")))
        for (const function_definition *f = geo_relation_functions; f->iri.size; f++)
            if (span_equal(name_in(f->iri, SPAN(GEOF_NS)), name))
                return (predicate_rule){&to_literals, f};
    return (predicate_rule){0};
}
