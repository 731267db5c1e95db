/* Maps a request to the function that answers it, and checks the request's rights. */
#ifndef HTTP_ROUTES_H
#define HTTP_ROUTES_H

#include "http/exchange.h"

typedef enum { RIGHT_NONE, RIGHT_READ, RIGHT_WRITE, RIGHT_ADMIN } access_right;

typedef struct route {
    const char *path;
    bool has_subpaths;
    bool takes_rdf; /* The body of a PUT or POST is an upload. */
    unsigned methods;
    access_right to_get, to_change; /* What GET needs, and what the other methods need. */
    void (*answer)(exchange *x);    /* Always replies. */
} route;

/* Finds the route from the head of the request, or replies with a refusal. */
void routes_admit(exchange *x);
/* Returns whether the request has the right, and replies with a refusal if it has not. */
bool routes_require(exchange *x, access_right right);

/* protocol.c */
void answer_sparql(exchange *x);
void answer_update(exchange *x);
void answer_compare(exchange *x);
/* proofs.c */
void answer_why(exchange *x);
void answer_contradictions(exchange *x);
/* description.c */
void answer_service_description(exchange *x);
void answer_void(exchange *x);
/* graph_store.c */
void answer_store(exchange *x);
/* validation.c */
void answer_shacl(exchange *x);
/* admin.c */
void answer_health(exchange *x);
void answer_info(exchange *x);
void answer_metrics(exchange *x);
void answer_queries(exchange *x);
/* prefixes.c */
void answer_prefixes(exchange *x);
/* Adds the store's prefixes, as an object, to the JSON reply that has been begun. */
trivet_status prefixes_put_json(exchange *x, const char *key, trivet_error *err);
/* assets.c */
void answer_asset(exchange *x);

#endif
