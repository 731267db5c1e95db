/* Of an error's body, only a code from the list below is ever repeated. The rest can quote the
 * request, with its key and its token. */
#include "store/bucket/refusals.h"

#include <stdio.h>

enum { HTTP_UNAUTHORIZED = 401, HTTP_FORBIDDEN = 403 };

static const struct {
    const char *code, *meaning;
} known_codes[] = {
    {"NoSuchBucket", "the bucket does not exist"},
    {"InvalidAccessKeyId", "the server does not know the key in AWS_ACCESS_KEY_ID"},
    {"SignatureDoesNotMatch", "AWS_SECRET_ACCESS_KEY is not the secret of that key"},
    {"RequestTimeTooSkewed", "this machine's clock is too far from the server's"},
    {"ExpiredToken", "AWS_SESSION_TOKEN has expired"},
    {"InvalidToken", "AWS_SESSION_TOKEN is not valid"},
    {"AuthorizationHeaderMalformed", "AWS_REGION is probably not the bucket's region"},
    {"PermanentRedirect", "the bucket is in another region, or at another endpoint"},
    {"AccessDenied", "access is denied; check the credentials and what they permit"},
    {"NotImplemented", "the server lacks a feature, probably conditional writes"},
    {"SlowDown", "the server keeps asking for fewer requests"},
};

static bool
has_code(const object_request *r, const char *code)
{
    char element[64];
    int size = snprintf(element, sizeof element, "<Code>%s</Code>", code);
    span body = buffer_span(&r->response);
    return memmem(body.data, body.size, element, (size_t)size);
}

bool
refusal_may_pass(const object_request *r)
{
    switch (r->status_code) {
    case 400:
        return has_code(r, "RequestTimeout");
    case 408:
    case 409: /* Another conditional write was under way. */
    case 429:
    case 500:
    case 502:
    case 503:
    case 504:
        return true;
    default:
        return false;
    }
}

static bool
is_an_answer(const object_request *r)
{
    switch (r->status_code) {
    case HTTP_NOT_MODIFIED:
        return r->method == OBJECT_GET && r->if_none_match;
    case HTTP_PRECONDITION_FAILED:
        return r->if_match || r->if_none_match;
    case HTTP_RANGE_NOT_SATISFIABLE:
        return r->size;
    case HTTP_NOT_FOUND:
        return !r->query && (r->method != OBJECT_PUT || r->if_match) &&
               !has_code(r, "NoSuchBucket");
    default:
        return r->status_code / 100 == 2;
    }
}

trivet_status
refusal_status(const bucket_client *client, const object_request *r, trivet_error *err)
{
    if (is_an_answer(r))
        return TRIVET_OK;
    for (size_t i = 0; i < COUNT_OF(known_codes); i++)
        if (has_code(r, known_codes[i].code))
            return error_set(err, TRIVET_IO, "cannot use %s: %s (%s)", client->name,
                             known_codes[i].meaning, known_codes[i].code);
    bool denied = r->status_code == HTTP_UNAUTHORIZED || r->status_code == HTTP_FORBIDDEN;
    return error_set(err, TRIVET_IO, "cannot use %s: the server answered with status %ld%s",
                     client->name, r->status_code,
                     denied                      ? ", which denies access"
                     : r->status_code / 100 == 3 ? ", a redirect, which is not followed"
                                                 : "");
}
