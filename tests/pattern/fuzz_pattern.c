/* Input: a pattern, a line break, and a path to match against it. */
#include "pattern/matcher.h"
#include "pattern/template.h"

#include <string.h>

enum { TODAY = 20103, LONGEST_INPUT = 160 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void render(const char *pattern, const char *text) {
    g_autoptr(Template) template = template_new(pattern, NULL);
    if (template == NULL) {
        return;
    }
    TemplateCell cells[LONGEST_INPUT];
    for (size_t i = 0; i < template_column_count(template); i++) {
        cells[i] = (TemplateCell){text, strlen(text)};
    }
    TemplateValues values = {TODAY, TODAY, TODAY, TODAY, 0, text, text, cells, 1};
    g_autofree char *path = template_render(template, &values);
    g_assert(strchr(pattern, '/') != NULL || template_uses(template, TEMPLATE_SOURCE) ||
             strchr(path, '/') == NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *pattern = g_strndup((const char *)data, MIN(size, LONGEST_INPUT));
    char *path = pattern != NULL ? strchr(pattern, '\n') : NULL;
    if (path == NULL) {
        return 0;
    }
    *path++ = '\0';
    render(pattern, path);
    g_autoptr(Matcher) matcher = matcher_new(pattern, NULL);
    Match match;
    if (matcher != NULL && matcher_match(matcher, path, TODAY, &match)) {
        g_assert(!day_range_is_empty(match.run_days));
        g_free(matcher_describe(matcher, match.run_days.first, match.name_days.first));
    }
    return 0;
}
