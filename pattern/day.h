/* Days of the Gregorian calendar, free of any time zone. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Days since 1970-01-01, so that arithmetic on days is arithmetic on integers. */
typedef int32_t Day;

enum {
    DAY_NONE = INT32_MIN,
    DAY_MIN = -719162, /* 0001-01-01 */
    DAY_MAX = 2932896, /* 9999-12-31 */
};

/* Both ends count. Empty if `first` is after `last`. */
typedef struct {
    Day first;
    Day last;
} DayRange;

typedef struct {
    int year;
    int month; /* from 1 */
    int day;   /* from 1 */
} CivilDate;

/* `YYYY-MM-DD`, by value so that it can stand in an argument list. */
typedef struct {
    char text[11];
} DayText;

/* DAY_NONE if there is no such date in the years 1 to 9999. */
Day day_from_civil(int year, int month, int day);
CivilDate day_to_civil(Day day);
/* 1 for Monday to 7 for Sunday. */
int day_weekday(Day day);
/* DAY_NONE unless `text` is exactly a real `YYYY-MM-DD`. */
Day day_parse(const char *text);
/* Empty for DAY_NONE. */
DayText day_text(Day day);
/* The day that a wall calendar in `zone` shows at that instant. */
Day day_at(int64_t unix_s, GTimeZone *zone);
/* The seconds past midnight that a wall clock in `zone` shows at that instant. */
int day_clock_at(int64_t unix_s, GTimeZone *zone);

static inline bool day_range_holds(DayRange range, Day day) {
    return range.first <= day && day <= range.last;
}

static inline DayRange day_range_overlap(DayRange a, DayRange b) {
    return (DayRange){MAX(a.first, b.first), MIN(a.last, b.last)};
}

static inline bool day_range_is_empty(DayRange range) {
    return range.first > range.last;
}
