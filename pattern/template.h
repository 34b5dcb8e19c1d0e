/* A path with `{{variables}}`, as a destination has. Does no I/O. */
#pragma once

#include "pattern/day.h"

typedef struct Template Template;

typedef enum {
    TEMPLATE_PERIOD = 1 << 0,    /* today, yesterday, 1w1 */
    TEMPLATE_DATE = 1 << 1,      /* date */
    TEMPLATE_DATA_DATE = 1 << 2, /* data_date */
    TEMPLATE_NOW = 1 << 3,       /* now */
    TEMPLATE_SOURCE = 1 << 4,    /* source, source.name, source.path */
    TEMPLATE_JOB = 1 << 5,       /* job */
    TEMPLATE_COLUMN = 1 << 6,    /* column.NAME */
    TEMPLATE_PART = 1 << 7,      /* part */
} TemplateVariable;

typedef struct {
    const char *data; /* need not end in NUL, and may hold one */
    size_t length;
} TemplateCell;

/* All pointers are borrowed for the call. Those of unused variables may be NULL. */
typedef struct {
    Day run_day;
    Day data_date;
    Day date; /* the row's date, or the data date where rows have none */
    Day now_day;
    int now_clock_s;
    const char *job;
    const char *source_path;   /* below the source pattern's fixed folder */
    const TemplateCell *cells; /* one for each template_column() */
    unsigned part;             /* from 1 */
} TemplateValues;

/* Returns NULL and sets `error`, with the column at fault, if `text` is malformed. */
Template *template_new(const char *text, GError **error);
void template_free(Template *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Template, template_free)

/* Whether it holds any of `variables`, a set of TemplateVariable. */
bool template_uses(const Template *self, unsigned variables);
/* The distinct names of its `{{column.NAME}}` variables, in order of first use. */
size_t template_column_count(const Template *self);
const char *template_column(const Template *self, size_t index);

/* Cells and names are escaped so that none can leave its folder. Different values can give the
 * same path (`{{date|Ym}}`). The caller frees the result. */
char *template_render(const Template *self, const TemplateValues *values);
/* The same, except that the variables which rows fill stay as variables. */
char *template_preview(const Template *self, const TemplateValues *values);
/* The text with `*` for each variable. The caller frees the result. */
char *template_outline(const Template *self);
