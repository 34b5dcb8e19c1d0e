/* Days, periods and formats, checked against the C library's calendar. */
#include "pattern/date_format.h"
#include "pattern/period.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <time.h>

static struct tm libc_date(Day day) {
    time_t seconds = (time_t)day * 86400;
    struct tm date;
    assert_non_null(gmtime_r(&seconds, &date));
    return date;
}

static void every_day_agrees_with_libc(void **state G_GNUC_UNUSED) {
    for (Day day = DAY_MIN; day <= DAY_MAX; day++) {
        struct tm expected = libc_date(day);
        CivilDate date = day_to_civil(day);
        assert_int_equal(date.year, expected.tm_year + 1900);
        assert_int_equal(date.month, expected.tm_mon + 1);
        assert_int_equal(date.day, expected.tm_mday);
        assert_int_equal(day_weekday(day) % 7, expected.tm_wday);
        assert_int_equal(day_parse(day_text(day).text), day);
    }
}

static void impossible_dates_are_refused(void **state G_GNUC_UNUSED) {
    const char *texts[] = {"2025-02-29", "1900-02-29", "2025-04-31",  "2025-13-01", "2025-00-10",
                           "0000-01-01", "2025-1-1",   "2025-01-01x", "2025-0a-01", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        assert_int_equal(day_parse(texts[i]), DAY_NONE);
    }
}

static bool starts_unit(Day day, char unit) {
    struct tm date = libc_date(day);
    return unit == 'd' || (unit == 'w' && date.tm_wday == 1) ||
           (unit == 'm' && date.tm_mday == 1) || (unit == 'y' && date.tm_yday == 0);
}

/* Walks back a day at a time, counting the units that it crosses. */
static DayRange walked_period(Period period, Day today) {
    DayRange days = {DAY_NONE, DAY_NONE};
    for (int back = 0; back <= period.start; today--) {
        if (back == period.end && days.last == DAY_NONE) {
            days.last = today;
        }
        days.first = today;
        back += starts_unit(today, period.unit);
    }
    return (DayRange){period.edge == PERIOD_END ? days.last : days.first,
                      period.edge == PERIOD_START ? days.first : days.last};
}

static void periods_agree_with_a_walk(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (Day today = day_parse("1999-12-01"); today < day_parse("2025-03-10"); today++) {
        Period period = {"dwmy"[g_rand_int_range(random, 0, 4)], g_rand_int_range(random, 0, 4)};
        period.end = g_rand_int_range(random, 0, period.start + 1);
        period.edge = g_rand_int_range(random, 0, 3);
        DayRange expected = walked_period(period, today);
        DayRange days = period_days(period, today);
        assert_int_equal(days.first, expected.first);
        assert_int_equal(days.last, expected.last);

        Day inside = g_rand_int_range(random, days.first, days.last + 1);
        DayRange run_days = period_run_days(period, (DayRange){inside, inside});
        assert_true(day_range_holds(run_days, today));
        assert_true(day_range_holds(walked_period(period, run_days.first), inside));
        assert_true(day_range_holds(walked_period(period, run_days.last), inside));
        assert_false(day_range_holds(walked_period(period, run_days.first - 1), inside));
        assert_false(day_range_holds(walked_period(period, run_days.last + 1), inside));
    }
}

static void zones_agree_with_libc_across_daylight_saving(void **state G_GNUC_UNUSED) {
    const char *names[] = {"Europe/Berlin", "America/Santiago", "Australia/Lord_Howe",
                           "Pacific/Apia"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(names[i]);
        setenv("TZ", names[i], true);
        tzset();
        for (time_t at = 1293840000; at < 1767225600; at += 5399) { /* 2011 to 2025 */
            struct tm wall;
            localtime_r(&at, &wall);
            assert_int_equal(day_at(at, zone),
                             day_from_civil(wall.tm_year + 1900, wall.tm_mon + 1, wall.tm_mday));
            assert_int_equal(day_clock_at(at, zone),
                             wall.tm_hour * 3600 + wall.tm_min * 60 + wall.tm_sec);
        }
    }
}

#define EVERY_LETTER "%Y %y %G %m %b %B %d %e %j %V %u %w %a %A %H %I %p %M %S %% %F %T"

static void formats_agree_with_strftime_and_read_back(void **state G_GNUC_UNUSED) {
    g_autoptr(DateFormat) format = date_format_new(EVERY_LETTER, NULL);
    g_autoptr(DateFormat) by_week = date_format_new("o-\\WW-N", NULL);
    for (Day day = day_parse("1999-12-01"); day < day_parse("2033-01-10"); day++) {
        int clock_s = day * 37 % 86400;
        time_t at = (time_t)day * 86400 + clock_s;
        struct tm date;
        char expected[128];
        assert_true(strftime(expected, sizeof expected, EVERY_LETTER, gmtime_r(&at, &date)) > 0);
        g_autoptr(GString) text = g_string_new("");
        date_format_append(format, day, clock_s, text);
        assert_string_equal(text->str, expected);

        int read_clock_s;
        assert_int_equal(date_format_parse(format, text->str, text->len, &read_clock_s), day);
        assert_int_equal(read_clock_s, clock_s);
        date_format_append(by_week, day, 0, g_string_truncate(text, 0));
        assert_int_equal(date_format_parse(by_week, text->str, text->len, &read_clock_s), day);
    }
}

static void cells_are_read_by_a_format(void **state G_GNUC_UNUSED) {
    const char *rows[][3] = {
        {"m/d/Y", "3/4/2025", "2025-03-04"},
        {"m/d/Y", "03/04/25", ""},
        {"d.m.y", "31.01.69", "1969-01-31"},
        {"d.m.y", "31.01.68", "2068-01-31"},
        {"Ymd", "2025111", ""},
        {"d M Y", "1 JAN 2025", "2025-01-01"},
        {"Y-m-d", "2025-02-31", ""},
        {"Y-m-d", "2025-02-01 ", ""},
        {"Y-m-d H:i", "2025-02-01 25:00", ""},
        {"D Y-m-d", "Mon 2025-01-15", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(DateFormat) format = date_format_new(rows[i][0], NULL);
        int clock_s;
        Day day = date_format_parse(format, rows[i][1], strlen(rows[i][1]), &clock_s);
        assert_string_equal(day_text(day).text, rows[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_day_agrees_with_libc),
        cmocka_unit_test(impossible_dates_are_refused),
        cmocka_unit_test(periods_agree_with_a_walk),
        cmocka_unit_test(zones_agree_with_libc_across_daylight_saving),
        cmocka_unit_test(formats_agree_with_strftime_and_read_back),
        cmocka_unit_test(cells_are_read_by_a_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
