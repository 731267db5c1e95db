/* The workbench's files, built into the program as one table. Makefile.am lists them in
 * http/assets.list: all that is under http/ui/, and the libraries from Debian's packages. */
#include <inttypes.h>
#include <stdio.h>

#include "base/embed.h"
#include "base/hash.h"
#include "http/reply.h"
#include "http/routes.h"

/* Nothing but our own files runs, and no string can become markup. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'"

/* An entry of the table is a name and its NUL, a size of 32 bits, and the content. The assembler's
 * macro `asset NAME, FILE...` makes one, with the files a line apart. */
EMBED_TEXT(workbench_assets, ".macro asset name, files:vararg\n"
                             "    .asciz \"\\name\"\n"
                             "    .int 2f - 1f\n"
                             "1:  .irp file, \\files\n"
                             "        .incbin \"\\file\"\n"
                             "        .byte 10\n"
                             "    .endr\n"
                             "2:\n"
                             ".endm\n"
                             ".include \"http/assets.list\"\n");

static bool
find_asset(const char *name, span *content)
{
    for (const char *entry = workbench_assets; *entry; entry = content->data + content->size) {
        const char *after_name = entry + strlen(entry) + 1;
        uint32_t size;
        memcpy(&size, after_name, sizeof size);
        *content = (span){after_name + sizeof size, size};
        if (strcmp(entry, name) == 0)
            return true;
    }
    return false;
}

static const char *
content_type_of(const char *name)
{
    static const struct {
        const char *extension, *content_type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < COUNT_OF(types); i++)
        if (strcmp(extension, types[i].extension) == 0)
            return types[i].content_type;
    return "application/octet-stream";
}

void
answer_asset(exchange *x)
{
    const char *name = strcmp(x->path, "/") == 0 ? "/index.html" : x->subpath;
    span content;
    if (!find_asset(name, &content)) {
        reply_refusal(x, MHD_HTTP_NOT_FOUND, "the workbench has no such file");
        return;
    }
    char tag[24];
    snprintf(tag, sizeof tag, "\"%016" PRIx64 "\"", hash_bytes(content.data, content.size, 0));
    bool cached = strstr(exchange_header(x, "If-None-Match").data, tag);
    reply_borrowed(x, cached ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, content_type_of(name),
                   cached ? SPAN("") : content);
    reply_add_header(x, "ETag", tag);
    reply_add_header(x, "Content-Security-Policy", POLICY);
    reply_add_header(x, "Cross-Origin-Opener-Policy", "same-origin");
}
