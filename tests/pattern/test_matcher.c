#include "pattern/matcher.h"
#include "pattern/template.h"
#include "tests/unit.h"

#include <fnmatch.h>

static void names_give_their_date_and_run_day(void **state G_GNUC_UNUSED) {
    const struct {
        const char *pattern, *path, *date, *run_day; /* no date: no match */
    } rows[] = {
        {"sales_data_{{today|Ymd}}.csv", "sales_data_20200101.csv", "2020-01-01", "2020-01-01"},
        {"{{yesterday}}.csv", "2024-12-31.csv", "2024-12-31", "2025-01-01"},
        {"{{today|Ymd}}.csv", "20250231.csv"},
        {"{{7d1|Ymd}}.csv", "20250103.csv", "2025-01-03", "2025-01-04"},
        {"{{1m1|Ym}}.csv", "202412.csv", "2024-12-01", "2025-01-01"},
        {"{{1w1.start}}_{{1w1.end}}", "2025-01-06_2025-01-12", "2025-01-12", "2025-01-13"},
        {"{{1w1.start}}_{{1w1.end}}", "2025-01-06_2025-01-19"},
        {"{{1w1.start}}", "2025-01-07"},
        {"{{1w1|o-\\WW}}", "2025-W01", "2024-12-30", "2025-01-06"},
        {"{{today|Y/m}}/s_{{today|d}}.csv", "2024/02/s_29.csv", "2024-02-29", "2024-02-29"},
        {"{{today|Y}}/{{yesterday|md}}", "2025/1231", "2024-12-31", "2025-01-01"},
        {"{{today}}/{{yesterday}}", "2025-01-02/2025-01-02"},
        {"{{today|YmdHis}}.csv", "20250102999999.csv", "2025-01-02", "2025-01-02"},
        {"{{today|j-M-y}}", "2-JAN-25", "2025-01-02", "2025-01-02"},
        {"{{today|j-n-Y}}", "02-1-2025"},
        {"*{{today|Ymd}}*", "acct119990101_20250102.csv", "2025-01-02", "2025-01-02"},
        {"x{{today|Ymd}}*", "x20250102120000.csv", "2025-01-02", "2025-01-02"},
        {"**/{{today|Ymd}}.csv", "a/b/20250102.csv", "2025-01-02", "2025-01-02"},
        {"{{today|d}}.csv", "16.csv", "2024-12-16", "2024-12-16"},
        {"{{today|D}}.csv", "Mon.csv", "2025-01-13", "2025-01-13"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Matcher) matcher = matcher_new(rows[i].pattern, NULL);
        Match match;
        if (matcher_match(matcher, rows[i].path, day_parse("2025-01-15"), &match) !=
            (rows[i].date != NULL)) {
            fail_msg("%s against %s", rows[i].pattern, rows[i].path);
        }
        if (rows[i].date != NULL) {
            assert_string_equal(day_text(match.name_days.first).text, rows[i].date);
            assert_string_equal(day_text(match.run_days.first).text, rows[i].run_day);
        }
    }
}

static void what_a_day_renders_matches_on_that_day(void **state G_GNUC_UNUSED) {
    const char *patterns[] = {"{{today|Ymd}}",
                              "{{3d3|%y%j}}",
                              "{{1m1|F Y}}",
                              "{{1y1|Y}}",
                              "{{today|Y/m}}/{{yesterday|md}}",
                              "{{2w1.start}}_{{2w1.end|md}}",
                              "{{0m0.start}}_{{0m0.end}}"};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(Template) template = template_new(patterns[i], NULL);
        g_autoptr(Matcher) matcher = matcher_new(patterns[i], NULL);
        for (Day day = day_parse("2023-12-02"); day < day_parse("2025-03-05"); day++) {
            g_autofree char *path = template_render(template, &(TemplateValues){.run_day = day});
            Match match;
            assert_true(matcher_match(matcher, path, day, &match));
            g_autofree char *first =
                template_render(template, &(TemplateValues){.run_day = match.run_days.first});
            assert_string_equal(first, path);
            assert_true(day_range_holds(match.run_days, day));
        }
    }
}

static char *random_text(GRand *random, const char *const *parts, int part_count) {
    GString *text = g_string_new("");
    for (int count = g_rand_int_range(random, 1, 8); count > 0; count--) {
        g_string_append(text, parts[g_rand_int_range(random, 0, part_count)]);
    }
    return g_string_free(text, false);
}

static void wildcards_agree_with_fnmatch(void **state G_GNUC_UNUSED) {
    const char *steps[] = {"a", "b", "a*", "*b", "?", "[a-b]", "[!a]", ".", "a/b"};
    const char *letters[] = {"a", "b", "c", ".", "a/b"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int matches = 0;
    for (int i = 0; i < 200000; i++) {
        g_autofree char *tail = random_text(random, steps, G_N_ELEMENTS(steps));
        g_autofree char *pattern = g_strconcat("?", tail, NULL);
        g_autofree char *path = random_text(random, letters, G_N_ELEMENTS(letters));
        g_autoptr(Matcher) matcher = matcher_new(pattern, NULL);
        Match match;
        bool expected = fnmatch(pattern, path, FNM_PATHNAME | FNM_PERIOD) == 0;
        if (matcher_match(matcher, path, 0, &match) != expected) {
            fail_msg("%s against %s", pattern, path);
        }
        matches += expected;
    }
    assert_true(matches > 1000);
}

static void wildcards_skip_what_is_not_finished(void **state G_GNUC_UNUSED) {
    const struct {
        const char *pattern, *path;
        bool matches;
    } rows[] = {
        {"in/", "in/a.csv", true}, {"*", "a.csv.part", false},       {"*", "a.FILEPART", false},
        {"*", "a.tmp", false},     {"*.tmp", "a.tmp", true},         {"*", ".a", false},
        {"**", "a/b/c", true},     {"**/*.csv", "c.csv", true},      {"**", "a/.b/c", false},
        {"?.csv", "é.csv", true},  {"a[[]1].csv", "a[1].csv", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Matcher) matcher = matcher_new(rows[i].pattern, NULL);
        Match match;
        if (matcher_match(matcher, rows[i].path, 0, &match) != rows[i].matches) {
            fail_msg("%s against %s", rows[i].pattern, rows[i].path);
        }
    }
}

static void folders_are_pruned_by_date(void **state G_GNUC_UNUSED) {
    g_autoptr(Matcher) matcher = matcher_new("{{yesterday|Y/m}}/*/{{yesterday|dH}}.csv", NULL);
    DayRange days = matcher_folder_run_days(matcher, "2024/02/eu/");
    assert_string_equal(day_text(days.first).text, "2024-02-02");
    assert_string_equal(day_text(days.last).text, "2024-03-01");
    assert_true(day_range_is_empty(matcher_folder_run_days(matcher, "archive/")));
    assert_true(day_range_is_empty(matcher_folder_run_days(matcher, "2024/02/eu/deeper/")));
    g_autofree char *text = matcher_describe(matcher, days.last, days.last - 1);
    assert_string_equal(text, "2024/02/*/29??.csv");
}

static void destination_variables_are_refused(void **state G_GNUC_UNUSED) {
    g_autoptr(GError) error = NULL;
    assert_null(matcher_new("a_{{date}}.csv", &error));
    assert_error_says(error, "column 3: in a source, \"date\" is not today");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_give_their_date_and_run_day),
        cmocka_unit_test(what_a_day_renders_matches_on_that_day),
        cmocka_unit_test(wildcards_agree_with_fnmatch),
        cmocka_unit_test(wildcards_skip_what_is_not_finished),
        cmocka_unit_test(folders_are_pruned_by_date),
        cmocka_unit_test(destination_variables_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
