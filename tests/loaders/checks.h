/* cmocka, and the one assertion that it lacks. */
#ifndef TESTS_LOADERS_CHECKS_H
#define TESTS_LOADERS_CHECKS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static inline void
assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in '%.600s'", part, text);
}

#define TEST(name) static void name(__attribute__((unused)) void **state)

#endif
