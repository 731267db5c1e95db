#include "sparql/remote/fetch.h"

#include <limits.h>

#include "base/escape.h"
#include "rdf/iri.h"

enum { MAX_REDIRECTS = 10 };

remote_client
remote_client_new(const eval_settings *settings)
{
    return (remote_client){.policy = &settings->remote,
                           .http = {.budget = settings->budget, .watch = settings->watch},
                           .iri.budget = settings->budget};
}

void
remote_client_close(remote_client *client)
{
    http_client_close(&client->http);
    buffer_free(&client->iri);
}

const char *
remote_media_type(const remote_client *client)
{
    const char *type = http_client_header(&client->http, "Content-Type");
    return type ? type : "";
}

/* Judging a response */

/* Appends "; Name: value" if the response has the header, and says whether it has. */
static bool
quote_header(buffer *out, const http_client *http, const char *name)
{
    const char *value = http_client_header(http, name);
    if (value) {
        buffer_printf(out, "; %s: ", name);
        escape_terminal(out, span_of(value));
    }
    return value;
}

/* Virtuoso answers 200 or 206 with the rows that it has when it reaches its row limit or its time
 * limit, and says so only in these headers. */
static bool
quote_partial_marks(buffer *out, const http_client *http)
{
    const char *state = http_client_header(http, "X-SQL-State");
    bool partial = state && strcmp(state, "00000") != 0 && quote_header(out, http, "X-SQL-State");
    partial |= quote_header(out, http, "X-SPARQL-MaxRows");
    partial |= quote_header(out, http, "X-SPARQL-Anytime");
    return partial || http->status_code == 206;
}

static void
quote_failure(buffer *out, const http_client *http)
{
    quote_header(out, http, "Retry-After");
    const char *line_end = memchr(http->excerpt, '\n', http->excerpt_size);
    span line = {http->excerpt, line_end ? (size_t)(line_end - http->excerpt) : http->excerpt_size};
    if (line.size)
        buffer_puts(out, ": ");
    escape_terminal(out, line);
}

/* Only these statuses say that the body is what was asked for; 202, for one, does not. */
static bool
has_content(const http_client *http)
{
    return http->status_code == 200 || http->status_code == 203 || http->status_code == 204;
}

static trivet_status
require_whole_content(remote_client *client, trivet_error *err)
{
    const http_client *http = &client->http;
    buffer details = {0};
    client->is_partial = http->status_code < 300 && quote_partial_marks(&details, http);
    if (has_content(http) && !client->is_partial)
        return TRIVET_OK;
    quote_failure(&details, http);
    error_describe(err, TRIVET_REMOTE, "%sHTTP status %ld%.*s",
                   client->is_partial ? "the server sent only part of the answer: " : "",
                   http->status_code, (int)details.size, buffer_span(&details).data);
    buffer_free(&details);
    return TRIVET_REMOTE;
}

/* Requesting */

static trivet_status
encode_form(buffer *form, span text, trivet_error *err)
{
    char *encoded =
        text.size < INT_MAX / 4 ? curl_easy_escape(NULL, text.data, (int)text.size) : NULL;
    if (!encoded)
        return out_of_memory(NULL, err);
    buffer_puts(form, "query=");
    buffer_puts(form, encoded);
    curl_free(encoded);
    return buffer_status(form, err);
}

/* Resolves a Location against the client's IRI. It may hold characters that an IRI cannot. */
static trivet_status
move_to(remote_client *client, const char *location, trivet_error *err)
{
    buffer reference = {0}, next = {.budget = client->iri.budget};
    iri_escape(&reference, span_of(location));
    iri_resolve(&next, buffer_span(&client->iri), buffer_span(&reference));
    next.failed |= reference.failed;
    buffer_free(&reference);
    buffer_free(&client->iri);
    client->iri = next;
    return buffer_status(&next, err);
}

static trivet_status
follow_redirects(remote_client *client, http_client_request *call, trivet_error *err)
{
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        curl_url_cleanup(call->url);
        TRY(remote_policy_admit(client->policy, buffer_span(&client->iri), &call->url, err));
        TRY(http_client_send(&client->http, call, err));
        long code = client->http.status_code;
        const char *location = http_client_header(&client->http, "Location");
        if (code / 100 != 3 || !location)
            return require_whole_content(client, err);
        TRY(move_to(client, location, err));
        if (code == 303)
            call->body = (span){0};
    }
    return error_set(err, TRIVET_REMOTE, "it redirects more than %d times", MAX_REDIRECTS);
}

trivet_status
remote_fetch(remote_client *client, const remote_request *wanted, trivet_error *err)
{
    client->is_partial = false;
    client->iri.size = 0;
    buffer_put_span(&client->iri, wanted->iri);
    TRY(buffer_status(&client->iri, err));

    buffer form = {.budget = client->http.budget};
    trivet_status status = wanted->query.size ? encode_form(&form, wanted->query, err) : TRIVET_OK;
    http_client_request call = {.headers = (const char *[]){wanted->accept, NULL},
                                .body = buffer_span(&form),
                                .size_limit = wanted->size_limit,
                                .receive = wanted->receive,
                                .context = wanted->context};
    if (status == TRIVET_OK)
        status = follow_redirects(client, &call, err);
    curl_url_cleanup(call.url);
    buffer_free(&form);
    if (status == TRIVET_REMOTE || status == TRIVET_LIMIT)
        error_describe(err, status, "cannot fetch <%s>: %s", remote_shown(wanted->iri).text,
                       err->message);
    return status;
}

/* The headers of the last response */

/* Whether the parameters of a link have name=value, where the value may be in quotes. */
static bool
has_parameter(span parameters, const char *name, const char *value)
{
    const char *end = parameters.data + parameters.size;
    for (const char *at = parameters.data; (at = memchr(at, ';', (size_t)(end - at)));) {
        at += 1 + strspn(at + 1, " \t");
        if (strncasecmp(at, name, strlen(name)) != 0 || at[strlen(name)] != '=')
            continue;
        at += strlen(name) + 1;
        at += *at == '"';
        return span_equal_ignoring_case((span){at, strcspn(at, "\";, ")}, span_of(value));
    }
    return false;
}

bool
remote_find_link(const remote_client *client, const char *relation, const char *type,
                 buffer *target)
{
    const char *at;
    for (size_t i = 0; (at = http_client_nth_header(&client->http, "Link", i)); i++) {
        for (const char *close; (at = strchr(at, '<')) && (close = strchr(at, '>')); at = close) {
            span parameters = {close, strcspn(close, "<")};
            if (has_parameter(parameters, "rel", relation) &&
                (!type || has_parameter(parameters, "type", type))) {
                iri_resolve(target, buffer_span(&client->iri),
                            (span){at + 1, (size_t)(close - at - 1)});
                return true;
            }
        }
    }
    return false;
}

bool
remote_is_json(const remote_client *client)
{
    const char *type = remote_media_type(client);
    size_t size = strcspn(type, "; \t");
    return size > 5 && strncasecmp(type + size - 4, "json", 4) == 0 && strchr("/+", type[size - 5]);
}
