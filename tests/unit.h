/* cmocka, after the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <string.h>

static inline void assert_contains(const char *text, const char *part) {
    if (text == NULL || strstr(text, part) == NULL) {
        fail_msg("\"%s\" lacks \"%s\"", text == NULL ? "(nothing)" : text, part);
    }
}

static inline void assert_no_error(const GError *error) {
    if (error != NULL) {
        fail_msg("unexpected error: %s", error->message);
    }
}

static inline void assert_error_says(const GError *error, const char *part) {
    assert_contains(error == NULL ? NULL : error->message, part);
}
