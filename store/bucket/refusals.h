/* What a server's refusal of a request means. */
#ifndef STORE_BUCKET_REFUSALS_H
#define STORE_BUCKET_REFUSALS_H

#include "store/bucket/client.h"

/* Whether the same request may succeed a little later. */
bool refusal_may_pass(const object_request *answered);
/* TRIVET_OK for the answers that client_send hands on. */
trivet_status refusal_status(const bucket_client *client, const object_request *answered,
                             trivet_error *err);

#endif
