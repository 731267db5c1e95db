/* The SPARQL 1.1 Protocol: /sparql and /update, and /compare, which takes a query likewise. */
#include "http/header.h"
#include "http/parameters.h"
#include "http/reply.h"
#include "http/routes.h"
#include "http/stream.h"

#define FORM_TYPE "application/x-www-form-urlencoded"
#define QUERY_TYPE "application/sparql-query"
#define UPDATE_TYPE "application/sparql-update"

/* The strategies of a comparison share the time limit of one query. */
enum { STRATEGIES = 6, MAX_STRATEGY_SECONDS = 10 };

typedef enum { OPERATION_REFUSED, OPERATION_NONE, OPERATION_QUERY, OPERATION_UPDATE } operation;

/* Runs a prepared statement and replies. After a failure, the caller replies instead. */
typedef trivet_status (*statement_action)(exchange *x, const trivet_statement *statement,
                                          trivet_run_options *run, trivet_error *err);

static bool
is_ascii(span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] & 0x80)
            return false;
    return true;
}

/* Whether the text means the same in UTF-8 as in the charset that it is labelled with. Java's HTTP
 * clients label everything ISO-8859-1 by default. */
static bool
reads_as_utf8(span text, span charset)
{
    static const char *const extend_ascii[] = {"iso-8859",    "iso8859", "iso_8859", "latin",
                                               "windows-125", "cp125",   "ascii"};
    if (!charset.size || header_is(charset, "utf-8") || header_is(charset, "utf8") ||
        header_is(charset, "us-ascii"))
        return true;
    for (size_t i = 0; i < COUNT_OF(extend_ascii); i++) {
        span family = span_of(extend_ascii[i]);
        if (span_equal_ignoring_case((span){charset.data, MIN(charset.size, family.size)}, family))
            return is_ascii(text);
    }
    return false;
}

/* Replies with a refusal, and returns false, if the text from the body cannot be read as UTF-8. */
static bool
require_utf8(exchange *x, span text)
{
    span charset = header_parameter(x->content_type, "charset");
    bool readable = reads_as_utf8(text, charset);
    if (!readable)
        reply_refusal(x, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "the charset must be UTF-8, not %.*s",
                      SPAN_ARGS(charset));
    return readable;
}

/* Adds the fields of a posted form to the parameters. Replies with a refusal if it returns false.
 */
static bool
read_form(exchange *x)
{
    trivet_error err;
    size_t first = x->parameters.count;
    if (form_parse(&x->parameters, x->body.data, x->body.size, &err) != TRIVET_OK) {
        reply_failure(x, &err);
        return false;
    }
    for (size_t i = first; i < x->parameters.count; i++)
        if (!require_utf8(x, x->parameters.fields[i].name) ||
            !require_utf8(x, x->parameters.fields[i].value))
            return false;
    return true;
}

/* Reads the body of a POST. Returns the operation that the body is, or OPERATION_NONE for a form.
 */
static operation
read_posted(exchange *x)
{
    if (header_is(x->content_type, FORM_TYPE))
        return read_form(x) ? OPERATION_NONE : OPERATION_REFUSED;
    if (!header_is(x->content_type, QUERY_TYPE) && !header_is(x->content_type, UPDATE_TYPE)) {
        reply_refusal(x, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                      "the Content-Type must be " FORM_TYPE ", " QUERY_TYPE " or " UPDATE_TYPE);
        return OPERATION_REFUSED;
    }
    x->request_text = buffer_span(&x->body);
    if (!require_utf8(x, x->request_text))
        return OPERATION_REFUSED;
    return header_is(x->content_type, QUERY_TYPE) ? OPERATION_QUERY : OPERATION_UPDATE;
}

/* Puts the one query or update of the request into x->request_text. */
static operation
read_operation(exchange *x)
{
    operation posted = x->method == METHOD_POST ? read_posted(x) : OPERATION_NONE;
    if (posted == OPERATION_REFUSED)
        return posted;
    size_t queries = form_count(&x->parameters, "query");
    size_t updates = form_count(&x->parameters, "update");
    if (queries + updates + (posted != OPERATION_NONE) > 1) {
        reply_refusal(x, MHD_HTTP_BAD_REQUEST, "a request may hold only one query or update");
        return OPERATION_REFUSED;
    }
    if (!queries && !updates)
        return posted;
    x->request_text = form_find(&x->parameters, queries ? "query" : "update")->value;
    return queries ? OPERATION_QUERY : OPERATION_UPDATE;
}

static trivet_status
prepare(exchange *x, span text, bool is_update, trivet_statement **out, trivet_error *err)
{
    trivet_prepare_options options = {
        .expect = is_update ? TRIVET_EXPECT_UPDATE : TRIVET_EXPECT_QUERY,
        .base = exchange_url(x, is_update ? x->route->path : "/sparql"),
        .prefixes_from = x->server->store,
        .max_depth = x->server->options.limits.depth};
    if (!options.base)
        return out_of_memory(NULL, err);
    bool infers;
    TRY(parameters_inference(x, &infers, err));
    TRY(trivet_prepare_within(x->server->store, text.data, text.size, &options, out, err));
    trivet_statement_set_inference(*out, infers);
    return TRIVET_OK;
}

enum { SMALL_UPDATE_BYTES = 64 << 10 };

/* Takes a slot, prepares the statement and runs the action. The slot comes first, because parsing
 * takes time and memory in proportion to the text. */
static void
perform(exchange *x, const char *kind, span text, bool is_update, statement_action action)
{
    trivet_error err;
    trivet_run_options run;
    trivet_statement *statement = NULL;
    admission *a = !is_update                       ? &x->server->readers
                   : text.size > SMALL_UPDATE_BYTES ? &x->server->writers
                                                    : &x->server->small_updates;
    if (!exchange_begin_work(x, a, kind, text))
        return;
    if (parameters_run_options(x, is_update, &run, &err) != TRIVET_OK ||
        prepare(x, text, is_update, &statement, &err) != TRIVET_OK ||
        parameters_bind(x, statement, &err) != TRIVET_OK ||
        action(x, statement, &run, &err) != TRIVET_OK)
        reply_failure(x, &err);
    trivet_statement_free(statement);
}

static trivet_status
reply_plan(exchange *x, trivet_result *result, bool profile, double started, trivet_error *err)
{
    trivet_status status = profile ? TRIVET_OK : TRIVET_DONE;
    for (const trivet_term *row; status == TRIVET_OK;)
        status = trivet_result_step(result, &row, err);
    if (status != TRIVET_DONE)
        return status;
    double elapsed = clock_seconds() - started;
    const char *plan = trivet_result_plan(result, TRIVET_FORMAT_JSON);
    if (!plan)
        return out_of_memory(NULL, err);

    json_output *j = reply_begin_json(x);
    json_begin_object(j, NULL);
    if (profile) {
        json_put_count(j, "rows", trivet_result_rows(result));
        json_put_number(j, "ms", elapsed * 1e3, 3);
    }
    json_put_encoded(j, "plan", span_of(plan));
    json_end_object(j);
    reply_json(x, MHD_HTTP_OK);
    return TRIVET_OK;
}

static trivet_status
explain_query(exchange *x, const trivet_statement *statement, const trivet_run_options *run,
              trivet_error *err)
{
    trivet_result *result;
    double started = clock_seconds();
    TRY(trivet_query(x->server->store, statement, run, &result, err));
    trivet_status status = reply_plan(x, result, run->profile, started, err);
    trivet_result_close(result);
    return status;
}

static const trivet_write_options as_json = {.format = TRIVET_FORMAT_JSON};

static trivet_status
diagnose_query(exchange *x, const trivet_statement *statement, const trivet_run_options *run,
               trivet_error *err)
{
    trivet_diagnosis *diagnosis;
    TRY(trivet_why_empty(x->server->store, statement, run, &diagnosis, err));
    trivet_status status = reply_report(x, trivet_diagnosis_report(diagnosis, &as_json), err);
    trivet_diagnosis_free(diagnosis);
    return status;
}

static trivet_status
run_query(exchange *x, const trivet_statement *statement, trivet_run_options *run,
          trivet_error *err)
{
    bool explain, why_empty;
    TRY(parameters_flag(x, "why-empty", &why_empty, err));
    if (why_empty)
        return diagnose_query(x, statement, run, err);
    TRY(parameters_flag(x, "explain", &explain, err));
    TRY(parameters_flag(x, "profile", &run->profile, err));
    if (explain || run->profile)
        return explain_query(x, statement, run, err);

    trivet_form shape = trivet_statement_form(statement);
    bool is_graph = shape == TRIVET_CONSTRUCT || shape == TRIVET_DESCRIBE;
    trivet_format format = stream_negotiate(x, is_graph ? PAYLOAD_TRIPLES : PAYLOAD_ROWS);
    if (format == TRIVET_FORMAT_AUTO)
        return TRIVET_OK;
    trivet_result *result;
    TRY(trivet_query(x->server->store, statement, run, &result, err));
    stream_reply(x, result, format);
    return TRIVET_OK;
}

static trivet_status
run_update(exchange *x, const trivet_statement *statement, trivet_run_options *run,
           trivet_error *err)
{
    /* A client that sends these expects a dry run, so the update must not be applied. */
    if (form_find(&x->parameters, "explain") || form_find(&x->parameters, "profile") ||
        form_find(&x->parameters, "why-empty"))
        return error_set(err, TRIVET_INVALID,
                         "why-empty, explain and profile are for queries, not updates");
    trivet_changes changes;
    TRY(trivet_update_with(x->server->store, statement, run, reply_keep_warning, x, &changes, err));
    json_output *j = reply_begin_json(x);
    json_begin_object(j, NULL);
    json_put_count(j, "added", changes.added);
    json_put_count(j, "removed", changes.removed);
    reply_put_warnings(x);
    json_end_object(j);
    reply_json(x, MHD_HTTP_OK);
    return TRIVET_OK;
}

static trivet_status
run_comparison(exchange *x, const trivet_statement *statement, trivet_run_options *run,
               trivet_error *err)
{
    trivet_comparison *comparison;
    run->timeout = MIN(run->timeout / STRATEGIES, MAX_STRATEGY_SECONDS);
    TRY(trivet_compare(x->server->store, statement, run, &comparison, err));
    trivet_status status = reply_report(x, trivet_comparison_report(comparison, &as_json), err);
    trivet_comparison_free(comparison);
    return status;
}

static void
redirect_to_workbench(exchange *x)
{
    reply_empty(x, MHD_HTTP_SEE_OTHER);
    reply_add_header(x, "Location", x->subpath[0] ? "../" : "./");
}

static void
refuse_missing(exchange *x, const char *name, const char *type)
{
    reply_refusal(x, MHD_HTTP_BAD_REQUEST,
                  "no %s: send it as the parameter %s=, or as a body with the Content-Type %s",
                  name, name, type);
}

void
answer_sparql(exchange *x)
{
    operation found = read_operation(x);
    if (found == OPERATION_REFUSED)
        return;
    if (found == OPERATION_QUERY) {
        perform(x, "query", x->request_text, false, run_query);
    } else if (found == OPERATION_UPDATE && x->method != METHOD_POST) {
        reply_refusal(x, MHD_HTTP_BAD_REQUEST, "an update must be sent by POST");
    } else if (found == OPERATION_UPDATE) {
        if (routes_require(x, RIGHT_WRITE))
            perform(x, "update", x->request_text, true, run_update);
    } else if (x->method == METHOD_POST) {
        refuse_missing(x, "query", QUERY_TYPE);
    } else if (accept_wants_page(x->accept) && !x->parameters.count) {
        redirect_to_workbench(x);
    } else {
        answer_service_description(x);
    }
}

void
answer_update(exchange *x)
{
    operation found = read_operation(x);
    if (found == OPERATION_UPDATE)
        perform(x, "update", x->request_text, true, run_update);
    else if (found != OPERATION_REFUSED)
        refuse_missing(x, "update", UPDATE_TYPE);
}

void
answer_compare(exchange *x)
{
    operation found = read_operation(x);
    if (found == OPERATION_QUERY)
        perform(x, "comparison", x->request_text, false, run_comparison);
    else if (found != OPERATION_REFUSED)
        refuse_missing(x, "query", QUERY_TYPE);
}
