/* Splits a pattern into plain text and `{{name|format}}` variables. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    /* `text` is borrowed for the call. */
    void (*plain)(void *context, const char *text);
    /* `format` is NULL if none is given. */
    bool (*variable)(void *context, const char *name, const char *format, GError **error);
} SyntaxVisitor;

#define SYNTAX_DEFAULT_FORMAT "Y-m-d"

/* Visits the pieces in order. An error begins with the column of the variable at fault. */
bool syntax_walk(const char *pattern, const SyntaxVisitor *visitor, void *context, GError **error);
