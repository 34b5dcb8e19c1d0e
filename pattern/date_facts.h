/* What a piece of text says about a date, and the days of which that is true. */
#pragma once

#include "pattern/day.h"

typedef enum {
    FACT_YEAR,
    FACT_SHORT_YEAR,
    FACT_WEEK_YEAR, /* the year that the ISO week belongs to */
    FACT_MONTH,
    FACT_DAY,
    FACT_YEAR_DAY, /* from 1 */
    FACT_WEEK,
    FACT_WEEKDAY,        /* 1 for Monday to 7 */
    FACT_SUNDAY_WEEKDAY, /* 0 for Sunday to 6 */
    FACT_HOUR,           /* this and the rest are of the clock */
    FACT_HALF_DAY_HOUR,
    FACT_HALF_DAY, /* 1 before noon, else 2 */
    FACT_MINUTE,
    FACT_SECOND,
    FACT_FRACTION,
    FACT_COUNT
} Fact;

/* A zeroed struct knows nothing. */
typedef struct {
    unsigned known; /* one bit for each Fact */
    int values[FACT_COUNT];
} DateFacts;

int fact_value(Fact fact, Day day, int clock_s);

static inline bool fact_is_of_clock(Fact fact) {
    return fact >= FACT_HOUR;
}

static inline bool date_facts_know(const DateFacts *self, Fact fact) {
    return (self->known & (1U << fact)) != 0;
}

/* Returns false if `self` knows otherwise. */
bool date_facts_learn(DateFacts *self, Fact fact, int value);
bool date_facts_know_year(const DateFacts *self);
/* The first unbroken run of days that fit, or an empty range. The year must be known. */
DayRange date_facts_days(const DateFacts *self);
/* The latest unbroken run of days that fit and that begins by `latest`, or an empty range. */
DayRange date_facts_days_before(const DateFacts *self, Day latest);
/* Seconds past midnight; -1 if nothing is known of the clock; -2 if it is no time of day. */
int date_facts_clock(const DateFacts *self);
