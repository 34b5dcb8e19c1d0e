/* Days counted back from today: `today`, `yesterday`, `90d1`, `1w1.start`. */
#pragma once

#include "pattern/day.h"

typedef enum { PERIOD_WHOLE, PERIOD_START, PERIOD_END } PeriodEdge;

typedef struct {
    char unit; /* d, w, m or y */
    int start; /* units back; never less than `end` */
    int end;
    PeriodEdge edge;
} Period;

/* `text` has no braces. Sets `error` and returns false if it is no period. */
bool period_parse(const char *text, Period *period, GError **error);
/* The days that `period` stands for on `today`. Neither end moves back as `today` advances. */
DayRange period_days(Period period, Day today);
/* The days on which `period` stands for at least one of `days`; empty if there is none. */
DayRange period_run_days(Period period, DayRange days);
bool period_equal(Period a, Period b);
