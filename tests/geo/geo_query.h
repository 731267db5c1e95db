/* Runs requests for the tests in this folder. A request may use the prefixes :, geo:, geof:, uom:,
 * epsg:, wgs:, spatial:, spatialF: and xsd:. In it, `text` is a WKT literal, and @27700 within that
 * names a system of the EPSG. */
#ifndef TESTS_GEO_GEO_QUERY_H
#define TESTS_GEO_GEO_QUERY_H

#include "tests/support/public_api.h"

/* Appends the prefixes and the expanded request. It may also be TriG. */
const char *geo_expand(const char *request, buffer *out);
/* Replaces the text with the rows as TSV without the heading, or with the error message. */
trivet_status geo_query(trivet_store *db, const char *sparql, trivet_run_options options,
                        buffer *out);
void geo_assert_rows(trivet_store *db, const char *sparql, const char *wanted);
/* The steps and comparisons in the query's profile. */
long geo_work_of(trivet_store *db, const char *sparql);
void geo_update(trivet_store *db, trivet_txn *within, const char *sparql);
void geo_load(trivet_store *db, const char *trig);

#endif
