#include "pattern/syntax.h"

#include "pattern/error.h"

#include <string.h>

GQuark pattern_error_quark(void) {
    return g_quark_from_static_string("dayferry-pattern-error");
}

static bool visit_variable(const char *open, const char *close, const SyntaxVisitor *visitor,
                           void *context, GError **error) {
    if (close == NULL) {
        g_set_error(error, PATTERN_ERROR, PATTERN_ERROR_MALFORMED, "\"{{\" is never closed");
        return false;
    }
    g_autofree char *name = g_strndup(open + 2, close - open - 2);
    char *format = strchr(name, '|');
    if (format != NULL) {
        *format++ = '\0';
        g_strstrip(format);
    }
    return visitor->variable(context, g_strstrip(name), format, error);
}

bool syntax_walk(const char *pattern, const SyntaxVisitor *visitor, void *context, GError **error) {
    for (const char *text = pattern; *text != '\0';) {
        const char *open = strstr(text, "{{");
        g_autofree char *plain = open != NULL ? g_strndup(text, open - text) : g_strdup(text);
        const char *stray = strstr(plain, "}}");
        if (stray != NULL) {
            g_set_error(error, PATTERN_ERROR, PATTERN_ERROR_MALFORMED,
                        "column %td: \"}}\" closes no \"{{\"",
                        text - pattern + (stray - plain) + 1);
            return false;
        }
        visitor->plain(context, plain);
        if (open == NULL) {
            break;
        }
        const char *close = strstr(open, "}}");
        if (!visit_variable(open, close, visitor, context, error)) {
            g_prefix_error(error, "column %td: ", open - pattern + 1);
            return false;
        }
        text = close + 2;
    }
    return true;
}
