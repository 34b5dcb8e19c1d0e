#include "pattern/day.h"

#include <string.h>

/* The arithmetic counts years from March, which puts the leap day last. */
enum { DAYS_PER_400_YEARS = 146097, DAYS_FROM_MARCH_0000 = 719468 };

static int days_before_year(int year) {
    return year * 365 + year / 4 - year / 100 + year / 400;
}

static int days_before_month(int months_from_march) {
    return (153 * months_from_march + 2) / 5;
}

Day day_from_civil(int year, int month, int day) {
    if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 ||
        (day > 28 && day > g_date_get_days_in_month((GDateMonth)month, (GDateYear)year))) {
        return DAY_NONE;
    }
    return days_before_year(year - (month <= 2)) + days_before_month((month + 9) % 12) + day - 1 -
           DAYS_FROM_MARCH_0000;
}

CivilDate day_to_civil(Day day) {
    int count = day + DAYS_FROM_MARCH_0000;
    int year = (int)(((int64_t)count + 2) * 400 / DAYS_PER_400_YEARS);
    if (days_before_year(year) > count) {
        year--;
    }
    int day_of_year = count - days_before_year(year);
    int months_from_march = (5 * day_of_year + 2) / 153;
    int month = (months_from_march + 2) % 12 + 1;
    return (CivilDate){year + (month <= 2), month,
                       day_of_year - days_before_month(months_from_march) + 1};
}

int day_weekday(Day day) {
    return (day - DAY_MIN) % 7 + 1; /* the year 1 began on a Monday */
}

static int read_digits(const char *text, int count) {
    int value = 0;
    for (int i = 0; i < count; i++) {
        if (!g_ascii_isdigit(text[i])) {
            return -1;
        }
        value = value * 10 + (text[i] - '0');
    }
    return value;
}

Day day_parse(const char *text) {
    if (strlen(text) != 10 || text[4] != '-' || text[7] != '-') {
        return DAY_NONE;
    }
    return day_from_civil(read_digits(text, 4), read_digits(text + 5, 2), read_digits(text + 8, 2));
}

static void write_digits(char *out, int count, int value) {
    for (int i = count - 1; i >= 0; i--, value /= 10) {
        out[i] = (char)('0' + value % 10);
    }
}

DayText day_text(Day day) {
    if (day < DAY_MIN || day > DAY_MAX) {
        return (DayText){""};
    }
    DayText result = {"0000-00-00"};
    CivilDate date = day_to_civil(day);
    write_digits(result.text, 4, date.year);
    write_digits(result.text + 5, 2, date.month);
    write_digits(result.text + 8, 2, date.day);
    return result;
}

/* Seconds since the year 1 began, on the zone's wall clock; never negative, so division floors. */
static int64_t wall_seconds(int64_t unix_s, GTimeZone *zone) {
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, unix_s);
    int64_t seconds = unix_s + g_time_zone_get_offset(zone, interval) - (int64_t)DAY_MIN * 86400;
    return CLAMP(seconds, 0, (int64_t)(DAY_MAX - DAY_MIN) * 86400);
}

Day day_at(int64_t unix_s, GTimeZone *zone) {
    return (Day)(wall_seconds(unix_s, zone) / 86400) + DAY_MIN;
}

int day_clock_at(int64_t unix_s, GTimeZone *zone) {
    return (int)(wall_seconds(unix_s, zone) % 86400);
}
