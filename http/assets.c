/* The workbench's files, built into the program. The assembler finds ours from the source root and
 * CodeMirror's from its folder, both of which the build puts on its include path. */
#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "http/reply.h"
#include "http/routes.h"

#define HTML "text/html; charset=utf-8"
#define CSS "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

/* Nothing but our own files runs, and no string can become markup. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'"

/* clang-format off */
#define FILE_AT(path) ".incbin \"" path "\"\n"
#define MODULE(X, name) X(name, "/ui/" #name ".js", SCRIPT, FILE_AT("http/ui/" #name ".js"))

/* X(symbol, path, content type, files) */
#define EACH_ASSET(X)                                                                              \
    X(page, "/", HTML, FILE_AT("http/ui/index.html"))                                              \
    X(style, "/ui/style.css", CSS, FILE_AT("http/ui/style.css"))                                   \
    X(icon, "/ui/icon.svg", "image/svg+xml", FILE_AT("http/ui/icon.svg"))                          \
    X(codemirror_style, "/ui/codemirror.css", CSS,                                                 \
      FILE_AT("lib/codemirror.css") FILE_AT("addon/hint/show-hint.css"))                           \
    X(codemirror, "/ui/codemirror.js", SCRIPT,                                                     \
      FILE_AT("lib/codemirror.js") FILE_AT("mode/sparql/sparql.js")                                \
      FILE_AT("addon/hint/show-hint.js") FILE_AT("addon/edit/matchbrackets.js")                    \
      FILE_AT("addon/comment/comment.js"))                                                         \
    MODULE(X, compare) MODULE(X, completion) MODULE(X, dom) MODULE(X, editor) MODULE(X, graph)     \
    MODULE(X, layout) MODULE(X, main) MODULE(X, menus) MODULE(X, overview) MODULE(X, plan)         \
    MODULE(X, prefixes) MODULE(X, query) MODULE(X, resource) MODULE(X, server) MODULE(X, sparql)   \
    MODULE(X, storage) MODULE(X, store) MODULE(X, table) MODULE(X, terms) MODULE(X, token)         \
    MODULE(X, starters) MODULE(X, upload)

#define EMBED(name, path, type, files)                                                             \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl asset_" #name "\n.hidden asset_" #name "\n"                                    \
            "asset_" #name ":\n" files ".byte 0\n"                                                 \
            ".popsection");                                                                        \
    extern const char asset_##name[];
/* clang-format on */

EACH_ASSET(EMBED)

#define DESCRIBE(name, path, type, files) {path, type, asset_##name},

typedef struct {
    const char *path, *content_type, *text;
} asset;

static const asset assets[] = {EACH_ASSET(DESCRIBE)};

static void
reply_asset(exchange *x, const asset *a)
{
    span text = span_of(a->text);
    char tag[24];
    snprintf(tag, sizeof tag, "\"%016" PRIx64 "\"", hash_bytes(text.data, text.size, 0));
    bool cached = strstr(exchange_header(x, "If-None-Match").data, tag);
    reply_borrowed(x, cached ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, a->content_type,
                   cached ? SPAN("") : text);
    reply_add_header(x, "ETag", tag);
    reply_add_header(x, "Content-Security-Policy", POLICY);
    reply_add_header(x, "Cross-Origin-Opener-Policy", "same-origin");
}

void
answer_asset(exchange *x)
{
    for (const asset *a = assets; a < assets + COUNT_OF(assets); a++) {
        if (strcmp(x->path, a->path) == 0) {
            reply_asset(x, a);
            return;
        }
    }
    reply_refusal(x, MHD_HTTP_NOT_FOUND, "the workbench has no such file");
}
