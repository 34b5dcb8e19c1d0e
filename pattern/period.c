#include "pattern/period.h"

#include "pattern/error.h"

#include <string.h>

enum { MAX_DIGITS = 5 };

static bool read_count(const char **text, int *count) {
    size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || digits > MAX_DIGITS) {
        return false;
    }
    *count = (int)g_ascii_strtoll(*text, NULL, 10);
    *text += digits;
    return true;
}

static bool read_range(const char *text, Period *period) {
    if (!read_count(&text, &period->start) || *text == '\0' || strchr("dwmy", *text) == NULL) {
        return false;
    }
    period->unit = *text++;
    if (!read_count(&text, &period->end)) {
        return false;
    }
    period->edge = strcmp(text, ".start") == 0 ? PERIOD_START
                   : strcmp(text, ".end") == 0 ? PERIOD_END
                                               : PERIOD_WHOLE;
    return period->edge != PERIOD_WHOLE || *text == '\0';
}

bool period_parse(const char *text, Period *period, GError **error) {
    const char *range = strcmp(text, "today") == 0       ? "0d0"
                        : strcmp(text, "yesterday") == 0 ? "1d1"
                                                         : text;
    if (!read_range(range, period)) {
        g_set_error(error, PATTERN_ERROR, PATTERN_ERROR_MALFORMED,
                    "\"%s\" is not today, yesterday or a range such as 7d1, 1w1, 1m1 or 1y1", text);
        return false;
    }
    if (period->end > period->start) {
        g_set_error(error, PATTERN_ERROR, PATTERN_ERROR_MALFORMED,
                    "the range \"%s\" ends before it starts; write %d%c%d", text, period->end,
                    period->unit, period->start);
        return false;
    }
    return true;
}

/* The first day of the unit that lies `back` units before today's; `back` may be -1. */
static Day unit_start(char unit, Day today, int back) {
    if (unit == 'd') {
        return today - back;
    }
    if (unit == 'w') {
        return today - (day_weekday(today) - 1) - 7 * back;
    }
    CivilDate date = day_to_civil(today);
    int months = unit == 'y' ? (date.year - back) * 12 : date.year * 12 + date.month - 1 - back;
    if (months < 12) {
        return DAY_MIN;
    }
    return months / 12 > 9999 ? DAY_MAX + 1 : day_from_civil(months / 12, months % 12 + 1, 1);
}

DayRange period_days(Period period, Day today) {
    Day first = unit_start(period.unit, today, period.start);
    Day last = unit_start(period.unit, today, period.end - 1) - 1;
    first = MAX(first, DAY_MIN);
    last = CLAMP(last, DAY_MIN, today);
    return (DayRange){period.edge == PERIOD_END ? last : first,
                      period.edge == PERIOD_START ? first : last};
}

/* The first day on which the chosen end of `period` has reached `goal`, or DAY_MAX + 1. */
static Day first_day_reaching(Period period, bool far_end, Day goal) {
    Day low = MIN(goal, DAY_MAX + 1); /* a period never reaches past today */
    Day high = DAY_MAX + 1;
    while (low < high) {
        Day middle = low + (high - low) / 2;
        DayRange days = period_days(period, middle);
        if ((far_end ? days.first : days.last) >= goal) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

DayRange period_run_days(Period period, DayRange days) {
    if (period.unit == 'd' && period.edge == PERIOD_WHOLE) { /* asked of every listed name */
        return (DayRange){days.first + period.end, MIN(days.last + period.start, DAY_MAX)};
    }
    return (DayRange){first_day_reaching(period, false, days.first),
                      first_day_reaching(period, true, days.last + 1) - 1};
}

bool period_equal(Period a, Period b) {
    return a.unit == b.unit && a.start == b.start && a.end == b.end && a.edge == b.edge;
}
