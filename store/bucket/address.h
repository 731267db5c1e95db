/* Where a store's objects are, and who asks for them: from its location and the environment. */
#ifndef STORE_BUCKET_ADDRESS_H
#define STORE_BUCKET_ADDRESS_H

#include "base/arena.h"
#include "base/buffer.h"

typedef struct {
    bool published;         /* On a plain web server, which is only read. */
    const char *store_url;  /* An object's URL is this and its name. */
    const char *bucket_url; /* For listings. */
    const char *prefix;     /* Of the keys: empty, or ending in a slash. */
    /* Each of these is NULL if it does not apply. */
    const char *key_id, *secret, *token_header, *signing_scope, *ca_bundle;
} bucket_address;

bool location_is_bucket(const char *location);
bool location_is_url(const char *location);

/* Contacts nobody. Its messages repeat nothing that could be a secret. */
trivet_status bucket_address_parse(const char *location, arena *a, bucket_address *out,
                                   trivet_error *err);

/* Percent-encodes as S3's signatures require. */
void append_url_encoded(buffer *out, span text, bool keep_slashes);

/* NULL if the variable is unset or empty. */
const char *environment_text(const char *name);
/* Leaves *out alone if the variable is unset or empty. */
trivet_status environment_number(const char *name, uint64_t *out, trivet_error *err);

#endif
