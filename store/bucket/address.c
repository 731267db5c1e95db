#include "store/bucket/address.h"

#include <stdlib.h>

#define S3_SCHEME "s3://"
#define DIGITS "0123456789"
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS

/* A key has at most 1,024 bytes, of which an object's own name takes some. */
enum { PREFIX_BYTES_MAX = 900, NUMBER_DIGITS_MAX = 9 };

bool
location_is_bucket(const char *location)
{
    return location && span_starts_with(span_of(location), SPAN(S3_SCHEME));
}

bool
location_is_url(const char *location)
{
    return location && (span_starts_with(span_of(location), SPAN("http://")) ||
                        span_starts_with(span_of(location), SPAN("https://")));
}

const char *
environment_text(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool
consists_of(const char *text, const char *allowed)
{
    return !text[strspn(text, allowed)];
}

trivet_status
environment_number(const char *name, uint64_t *out, trivet_error *err)
{
    const char *text = environment_text(name);
    if (text && (!consists_of(text, DIGITS) || strlen(text) > NUMBER_DIGITS_MAX))
        return error_set(err, TRIVET_INVALID, "%s must be a whole number of up to %d digits", name,
                         NUMBER_DIGITS_MAX);
    if (text)
        *out = strtoull(text, NULL, 10);
    return TRIVET_OK;
}

void
append_url_encoded(buffer *out, span text, bool keep_slashes)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if ((c && strchr(ALPHANUMERIC "-._~", c)) || (c == '/' && keep_slashes))
            buffer_put(out, c);
        else
            buffer_printf(out, "%%%02X", (unsigned char)c);
    }
}

static span
without_final_slashes(const char *text)
{
    span kept = span_of(text);
    while (kept.size && text[kept.size - 1] == '/')
        kept.size--;
    return kept;
}

static bool
is_plain_url(const char *url)
{
    if (!location_is_url(url))
        return false;
    const char *host = strstr(url, "//") + 2;
    size_t host_size = strcspn(host, "/");
    return host_size && !memchr(host, '@', host_size) && !strpbrk(url, "?#");
}

/* Empties the buffer. */
static const char *
keep(arena *a, buffer *text)
{
    a->failed |= text->failed;
    const char *copy = arena_span(a, buffer_span(text)).data;
    buffer_free(text);
    *text = (buffer){0};
    return copy;
}

/* A line break in one of these would start a header of its own. */
static trivet_status
read_credential(arena *a, const char *name, span before, const char **out, trivet_error *err)
{
    const char *value = environment_text(name);
    for (const char *at = value; at && *at; at++)
        if ((unsigned char)*at < ' ')
            return error_set(err, TRIVET_INVALID, "%s holds a control character", name);
    *out = value ? arena_join(a, before, span_of(value)).data : NULL;
    return TRIVET_OK;
}

static trivet_status
read_credentials(arena *a, const char *region, bucket_address *out, trivet_error *err)
{
    TRY(read_credential(a, "AWS_ACCESS_KEY_ID", SPAN(""), &out->key_id, err));
    TRY(read_credential(a, "AWS_SECRET_ACCESS_KEY", SPAN(""), &out->secret, err));
    TRY(read_credential(a, "AWS_SESSION_TOKEN", SPAN("x-amz-security-token: "), &out->token_header,
                        err));
    TRY(read_credential(a, "AWS_CA_BUNDLE", SPAN(""), &out->ca_bundle, err));
    if (!a->failed && (!out->key_id != !out->secret || (out->token_header && !out->key_id)))
        return error_set(err, TRIVET_INVALID,
                         "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or no credentials");
    buffer scope = {0};
    buffer_printf(&scope, "aws:amz:%s:s3", region ? region : "us-east-1");
    out->signing_scope = keep(a, &scope);
    return TRIVET_OK;
}

static trivet_status
append_bucket_url(buffer *url, span bucket, const char *region, trivet_error *err)
{
    const char *variable =
        environment_text("AWS_ENDPOINT_URL_S3") ? "AWS_ENDPOINT_URL_S3" : "AWS_ENDPOINT_URL";
    const char *endpoint = environment_text(variable);
    const char *style = environment_text("TRIVET_S3_ADDRESSING");
    if (!endpoint && !region)
        return error_set(err, TRIVET_INVALID,
                         "an s3:// store needs AWS_ENDPOINT_URL, or AWS_REGION for Amazon S3");
    if (endpoint && !is_plain_url(endpoint))
        return error_set(err, TRIVET_INVALID,
                         "%s must be an http or https URL without a password or query", variable);
    if (style && strcmp(style, "path") != 0 && strcmp(style, "virtual") != 0)
        return error_set(err, TRIVET_INVALID, "TRIVET_S3_ADDRESSING must be path or virtual");
    /* Amazon's certificate does not cover a bucket with a dot in its name. */
    bool in_host = style ? *style == 'v' : !endpoint && !memchr(bucket.data, '.', bucket.size);
    const char *host = endpoint ? strstr(endpoint, "//") + 2 : NULL;
    buffer_put_span(url, endpoint ? (span){endpoint, (size_t)(host - endpoint)} : SPAN("https://"));
    if (in_host)
        buffer_printf(url, "%.*s.", SPAN_ARGS(bucket));
    if (endpoint)
        buffer_put_span(url, without_final_slashes(host));
    else
        buffer_printf(url, "s3.%s.amazonaws.com", region);
    if (!in_host)
        buffer_printf(url, "/%.*s", SPAN_ARGS(bucket));
    buffer_put(url, '/');
    return TRIVET_OK;
}

static trivet_status
parse_bucket(const char *path, arena *a, bucket_address *out, trivet_error *err)
{
    span bucket = {path, strspn(path, ALPHANUMERIC ".-_")};
    const char *rest = path + bucket.size;
    if (!bucket.size || bucket.size > 63 || *path == '.' || (*rest && *rest != '/'))
        return error_set(err, TRIVET_INVALID,
                         "a store in a bucket is named s3://BUCKET/PREFIX, where BUCKET has up to "
                         "63 letters, digits, dots and hyphens");
    const char *folder = arena_join(a, without_final_slashes(rest), SPAN("/")).data;
    if (!folder)
        return out_of_memory(NULL, err);
    /* Servers and proxies would rewrite such a path, and so reach another store. */
    if (strstr(folder, "//") || strstr(folder, "/./") || strstr(folder, "/../") ||
        strlen(folder) > PREFIX_BYTES_MAX)
        return error_set(err, TRIVET_INVALID,
                         "the PREFIX of s3://BUCKET/PREFIX has up to %d bytes, and no part that is "
                         "empty, . or ..",
                         PREFIX_BYTES_MAX);
    out->prefix = folder + 1;
    const char *region = environment_text("AWS_REGION");
    if (region && (!consists_of(region, ALPHANUMERIC "-_") || strlen(region) > 63))
        return error_set(err, TRIVET_INVALID, "AWS_REGION is not the name of a region");
    TRY(read_credentials(a, region, out, err));
    buffer url = {0};
    TRY(append_bucket_url(&url, bucket, region, err));
    out->bucket_url = arena_span(a, buffer_span(&url)).data;
    append_url_encoded(&url, span_of(out->prefix), true);
    out->store_url = keep(a, &url);
    return TRIVET_OK;
}

trivet_status
bucket_address_parse(const char *location, arena *a, bucket_address *out, trivet_error *err)
{
    *out = (bucket_address){.published = location_is_url(location)};
    if (!out->published)
        TRY(parse_bucket(location + strlen(S3_SCHEME), a, out, err));
    else if (is_plain_url(location))
        out->store_url = arena_join(a, without_final_slashes(location), SPAN("/")).data;
    else
        return error_set(err, TRIVET_INVALID,
                         "the URL of a published store has a host, and no password or query");
    return a->failed ? out_of_memory(NULL, err) : TRIVET_OK;
}
