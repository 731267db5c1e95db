#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

static void
describe(trivet_error *err, trivet_status status, const char *format, va_list arguments)
{
    /* The arguments may point into the old message. */
    trivet_error fresh = {.status = status};
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);

    /* Messages quote input, which may be malformed or cut inside a character. */
    uint8_t *text = (uint8_t *)fresh.message;
    size_t size = strlen(fresh.message);
    for (const uint8_t *bad; (bad = u8_check(text, size));)
        text[bad - text] = '?';
    *err = fresh;
}

void
error_describe(trivet_error *err, trivet_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(err, status, format, arguments);
    va_end(arguments);
}

void
error_describe_errno(trivet_error *err, const char *format, ...)
{
    char scratch[128];
    const char *reason = strerror_r(errno, scratch, sizeof scratch);
    va_list arguments;
    va_start(arguments, format);
    describe(err, TRIVET_IO, format, arguments);
    va_end(arguments);
    error_describe(err, TRIVET_IO, "%s: %s", err->message, reason);
}
