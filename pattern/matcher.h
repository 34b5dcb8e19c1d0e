/* A source pattern: finds the paths that fit it, and the days that they stand for. Does no I/O. */
#pragma once

#include "pattern/day.h"

typedef struct Matcher Matcher;

/* Both are every day there is for a pattern that has no date. */
typedef struct {
    DayRange name_days; /* what the last date variable stands for; the first is the name's date */
    DayRange run_days;  /* when the pattern matches this path; the first is its run day */
} Match;

/* Returns NULL and sets `error`, with the column at fault, if `text` is malformed. */
Matcher *matcher_new(const char *text, GError **error);
void matcher_free(Matcher *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matcher, matcher_free)

bool matcher_is_dated(const Matcher *self);
/* Time letters count, since they match any digits. */
bool matcher_has_wildcards(const Matcher *self);

/* A name with no year recurs. It takes the latest occurrence whose run day is by `latest`. */
bool matcher_match(const Matcher *self, const char *path, Day latest, Match *match);
/* The days on which something in `folder`, which ends in `/`, could match; empty if none. */
DayRange matcher_folder_run_days(const Matcher *self, const char *folder);

/* The latest name date that a dated pattern asks for on `run_day`. */
Day matcher_name_date(const Matcher *self, Day run_day);
/* The days on which a dated pattern asks for one of `name_days`; empty if it never does. */
DayRange matcher_run_days(const Matcher *self, DayRange name_days);
/* The pattern with the dates of `run_day` filled in, for messages. The caller frees it. */
char *matcher_describe(const Matcher *self, Day run_day, Day name_date);
