#include "http/routes.h"

#include "http/reply.h"

#define BASIC "Basic realm=\"Trivet\""
#define BEARER "Bearer realm=\"Trivet\""

enum {
    GET = METHOD_GET,
    POST = METHOD_POST,
    ANY = METHOD_GET | METHOD_POST | METHOD_PUT | METHOD_DELETE
};

static const route routes[] = {
    {"/sparql", false, false, GET | POST, RIGHT_READ, RIGHT_READ, answer_sparql},
    {"/update", false, false, POST, RIGHT_WRITE, RIGHT_WRITE, answer_update},
    {"/store", true, true, ANY, RIGHT_READ, RIGHT_WRITE, answer_store},
    {"/compare", false, false, GET | POST, RIGHT_READ, RIGHT_READ, answer_compare},
    {"/shacl", false, true, GET | POST, RIGHT_READ, RIGHT_READ, answer_shacl},
    {"/why", false, false, GET, RIGHT_READ, RIGHT_READ, answer_why},
    {"/contradictions", false, false, GET, RIGHT_READ, RIGHT_READ, answer_contradictions},
    {"/prefixes", false, false, GET | POST | METHOD_DELETE, RIGHT_READ, RIGHT_WRITE,
     answer_prefixes},
    {"/health", false, false, GET, RIGHT_NONE, RIGHT_NONE, answer_health},
    {"/info", false, false, GET, RIGHT_READ, RIGHT_READ, answer_info},
    {"/.well-known/void", false, false, GET, RIGHT_READ, RIGHT_READ, answer_void},
    {"/metrics", false, false, GET, RIGHT_READ, RIGHT_READ, answer_metrics},
    {"/queries", true, false, GET | METHOD_DELETE, RIGHT_ADMIN, RIGHT_ADMIN, answer_queries},
    {"/ui", true, false, GET, RIGHT_NONE, RIGHT_NONE, answer_asset},
    {"/", false, false, GET, RIGHT_NONE, RIGHT_NONE, answer_asset},
};

static bool
find_route(exchange *x)
{
    for (const route *r = routes; r < routes + COUNT_OF(routes) && x->path[0] == '/'; r++) {
        size_t size = strlen(r->path);
        if (strncmp(x->path, r->path, size) != 0)
            continue;
        const char *rest = x->path + size;
        if (!rest[0] || (rest[0] == '/' && (r->has_subpaths || !rest[1]))) {
            x->route = r;
            x->subpath = rest;
            return true;
        }
    }
    return false;
}

/* Adds a header that lists the route's methods. */
static void
add_methods(exchange *x, const char *header)
{
    unsigned methods = x->route->methods;
    buffer list = {0};
    buffer_printf(&list, "%s%s%s%sOPTIONS", methods & METHOD_GET ? "GET, HEAD, " : "",
                  methods & METHOD_POST ? "POST, " : "", methods & METHOD_PUT ? "PUT, " : "",
                  methods & METHOD_DELETE ? "DELETE, " : "");
    reply_add_header(x, header, buffer_string(&list));
    buffer_free(&list);
}

static void
answer_options(exchange *x)
{
    reply_empty(x, MHD_HTTP_NO_CONTENT);
    add_methods(x, "Allow");
    if (x->origin != ORIGIN_NAMED && x->origin != ORIGIN_READER)
        return;
    add_methods(x, "Access-Control-Allow-Methods");
    reply_add_header(x, "Access-Control-Allow-Headers", "Authorization, Content-Type, *");
    reply_add_header(x, "Access-Control-Max-Age", "600");
}

static bool
require_origin(exchange *x, access_right right)
{
    bool allowed = x->origin == ORIGIN_NAMED ||
                   (x->origin == ORIGIN_READER && right == RIGHT_READ) ||
                   ((x->origin == ORIGIN_OWN || right == RIGHT_READ) &&
                    !access_is_for_foreign_page(exchange_header(x, "Sec-Fetch-Site"),
                                                exchange_header(x, "Sec-Fetch-Dest")));
    if (!allowed)
        reply_refusal(x, MHD_HTTP_FORBIDDEN,
                      "a page from another origin may not do this, unless --cors names it");
    return allowed;
}

static bool
require_token(exchange *x)
{
    span authorization = exchange_header(x, "Authorization");
    if (access_has_token(&x->server->options.access, authorization))
        return true;
    reply_refusal(x, MHD_HTTP_UNAUTHORIZED, "%s",
                  authorization.size
                      ? "the token is wrong"
                      : "this needs the server's token, as Bearer or as the Basic password");
    /* For Basic, a browser would put its own dialog in front of the page that asked. Both schemes
     * share one line, since Jena 4 fails on a line that starts with Bearer. */
    reply_add_header(x, "WWW-Authenticate",
                     exchange_header(x, "X-Requested-With").size ? BEARER : BASIC ", " BEARER);
    return false;
}

/* A proxy may stand in front of a loopback server that has not been told of it. */
static bool
came_through_proxy(const exchange *x)
{
    static const char *const headers[] = {"Forwarded",         "Via",
                                          "X-Forwarded-For",   "X-Forwarded-Host",
                                          "X-Forwarded-Proto", "X-Real-IP"};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (exchange_header(x, headers[i]).size)
            return true;
    return false;
}

bool
routes_require(exchange *x, access_right right)
{
    const server_access *access = &x->server->options.access;
    if (right == RIGHT_NONE)
        return true;
    if (!require_origin(x, right))
        return false;
    if (right == RIGHT_WRITE && !access->writable) {
        reply_refusal(x, MHD_HTTP_FORBIDDEN,
                      "this server is read-only: start it with --writable to allow writes");
        return false;
    }
    if (right != RIGHT_READ && !access->token &&
        (access_exposing_setting(access, x->server->loopback) || came_through_proxy(x))) {
        reply_refusal(x, MHD_HTTP_FORBIDDEN,
                      "on a server that others can reach this needs a token: " HOW_TO_SET_A_TOKEN);
        return false;
    }
    bool guarded = access->token && (right != RIGHT_READ || access->token_guards_all);
    return !guarded || require_token(x);
}

void
routes_admit(exchange *x)
{
    const server *s = x->server;
    if (s->draining || x->client->over_limit) {
        reply_busy(x, s->draining ? "the server is shutting down"
                                  : "the server is busy: too many connections");
        reply_add_header(x, "Connection", "close");
    } else if (!access_allows_host(&s->options.access, s->loopback, x->host)) {
        reply_refusal(x, MHD_HTTP_FORBIDDEN,
                      "the Host \"%.*s\" is not this server's: see --allow-host and --public-url",
                      SPAN_ARGS(x->host));
    } else if (!find_route(x)) {
        reply_refusal(x, MHD_HTTP_NOT_FOUND, "no such path: queries go to /sparql");
    } else if (x->method == METHOD_OPTIONS) {
        answer_options(x);
    } else if (!(x->method & x->route->methods)) {
        reply_refusal(x, MHD_HTTP_METHOD_NOT_ALLOWED, "this path does not take %s", x->method_name);
        add_methods(x, "Allow");
    } else {
        routes_require(x, x->method == METHOD_GET ? x->route->to_get : x->route->to_change);
    }
}
