/* Any text either parses, and then prints, or fails with a message and a sound position. */
#include <stdlib.h>

#include "rdf/token.h"
#include "sparql/algebra/print.h"
#include "sparql/parse/parse.h"

static prefix_lookup
any_prefix(void *context, span name, span *iri)
{
    (void)context;
    (void)name;
    *iri = SPAN("http://e/");
    return PREFIX_FOUND;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parse_options options = {
        .expect = TRIVET_EXPECT_EITHER, .base = SPAN("http://e/a/b"), .find_prefix = any_prefix};
    request *r;
    trivet_error err;
    trivet_status status = sparql_parse((span){(const char *)data, size}, &options, &r, &err);
    if (status == TRIVET_OK) {
        buffer tree = {0};
        print_request(&tree, r);
        if (utf8_find_invalid(buffer_span(&tree)))
            abort();
        buffer_free(&tree);
        request_free(r);
    } else if (status != TRIVET_LIMIT) {
        bool placed = err.line >= 1 && err.column >= 1 && err.line + err.column <= size + 2;
        if (status != TRIVET_SYNTAX || !placed || !err.message[0])
            abort();
    }
    return 0;
}
