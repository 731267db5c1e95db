/* The parameters that steer a query or an update. */
#ifndef HTTP_PARAMETERS_H
#define HTTP_PARAMETERS_H

#include "http/exchange.h"

/* The server's settings, with the request's mode, join, timeout and dataset. */
trivet_status parameters_run_options(exchange *x, bool is_update, trivet_run_options *out,
                                     trivet_error *err);
/* Binds the variable of each parameter $name=TERM. A query ignores a name that it does not have, as
 * RDF4J does. An update refuses it, because the variable that was meant would match everything. */
trivet_status parameters_bind(const exchange *x, trivet_statement *statement, trivet_error *err);
/* The parameters context, frame and native-types, and the profile that Accept asks for. */
trivet_status parameters_jsonld_layout(const exchange *x, trivet_jsonld_layout *out,
                                       trivet_error *err);
/* A parameter that is true or false; false if it is absent. */
trivet_status parameters_flag(const exchange *x, const char *name, bool *out, trivet_error *err);
/* False for infer=false. */
trivet_status parameters_inference(const exchange *x, bool *out, trivet_error *err);
/* The IRIs of a parameter that names graphs and may be repeated. Leaves *out alone if it is absent.
 */
trivet_status parameters_graphs(exchange *x, const char *name, trivet_strings *out,
                                trivet_error *err);
/* Fails unless the text is an absolute IRI that can stand between < and >. */
trivet_status parameters_check_iri(const char *what, span iri, trivet_error *err);

#endif
