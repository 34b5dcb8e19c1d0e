#include "pattern/date_facts.h"

enum {
    FIRST_SHORT_YEAR = 1969,       /* as in POSIX */
    LONGEST_CYCLE_DAYS = 8 * 366,  /* between two leap days */
    LONGEST_RUN_DAYS = 53 * 7 + 1, /* an ISO year */
};

static const DayRange NO_DAYS = {1, 0};

static int year_day(Day day) {
    return day - day_from_civil(day_to_civil(day).year, 1, 1) + 1;
}

/* An ISO week belongs to the year of its Thursday. */
static Day thursday_of(Day day) {
    return day + 4 - day_weekday(day);
}

int fact_value(Fact fact, Day day, int clock_s) {
    switch (fact) {
    case FACT_YEAR:
        return day_to_civil(day).year;
    case FACT_SHORT_YEAR:
        return day_to_civil(day).year % 100;
    case FACT_WEEK_YEAR:
        return day_to_civil(thursday_of(day)).year;
    case FACT_MONTH:
        return day_to_civil(day).month;
    case FACT_DAY:
        return day_to_civil(day).day;
    case FACT_YEAR_DAY:
        return year_day(day);
    case FACT_WEEK:
        return (year_day(thursday_of(day)) + 6) / 7;
    case FACT_WEEKDAY:
        return day_weekday(day);
    case FACT_SUNDAY_WEEKDAY:
        return day_weekday(day) % 7;
    case FACT_HOUR:
        return clock_s / 3600;
    case FACT_HALF_DAY_HOUR:
        return (clock_s / 3600 + 11) % 12 + 1;
    case FACT_HALF_DAY:
        return clock_s / (12 * 3600) + 1;
    case FACT_MINUTE:
        return clock_s / 60 % 60;
    case FACT_SECOND:
        return clock_s % 60;
    default:
        return 0;
    }
}

bool date_facts_learn(DateFacts *self, Fact fact, int value) {
    if (date_facts_know(self, fact)) {
        return self->values[fact] == value;
    }
    self->known |= 1U << fact;
    self->values[fact] = value;
    return true;
}

bool date_facts_know_year(const DateFacts *self) {
    return date_facts_know(self, FACT_YEAR) || date_facts_know(self, FACT_SHORT_YEAR) ||
           date_facts_know(self, FACT_WEEK_YEAR);
}

static bool fits(const DateFacts *self, Day day) {
    if (day < DAY_MIN || day > DAY_MAX) {
        return false;
    }
    for (Fact fact = 0; !fact_is_of_clock(fact); fact++) {
        if (date_facts_know(self, fact) && fact_value(fact, day, 0) != self->values[fact]) {
            return false;
        }
    }
    return true;
}

static DayRange run_around(const DateFacts *self, Day day) {
    DayRange run = {day, day};
    while (day - run.first < LONGEST_RUN_DAYS && fits(self, run.first - 1)) {
        run.first--;
    }
    while (run.last - day < LONGEST_RUN_DAYS && fits(self, run.last + 1)) {
        run.last++;
    }
    return run;
}

static int known_year(const DateFacts *self) {
    if (date_facts_know(self, FACT_YEAR)) {
        return self->values[FACT_YEAR];
    }
    if (date_facts_know(self, FACT_SHORT_YEAR)) {
        return FIRST_SHORT_YEAR +
               (self->values[FACT_SHORT_YEAR] + 100 - FIRST_SHORT_YEAR % 100) % 100;
    }
    return self->values[FACT_WEEK_YEAR];
}

DayRange date_facts_days(const DateFacts *self) {
    int year = known_year(self);
    int month = date_facts_know(self, FACT_MONTH) ? self->values[FACT_MONTH] : 1;
    if (date_facts_know(self, FACT_MONTH) && date_facts_know(self, FACT_DAY) &&
        !date_facts_know(self, FACT_WEEK_YEAR)) {
        Day day = day_from_civil(year, month, self->values[FACT_DAY]);
        return fits(self, day) ? (DayRange){day, day} : NO_DAYS;
    }
    Day start = day_from_civil(year, month, 1);
    if (start == DAY_NONE) {
        return NO_DAYS;
    }
    /* An ISO year may begin three days before January. */
    for (Day day = start - 3; day < start + LONGEST_RUN_DAYS; day++) {
        if (fits(self, day)) {
            return run_around(self, day);
        }
    }
    return NO_DAYS;
}

DayRange date_facts_days_before(const DateFacts *self, Day latest) {
    for (Day day = latest; day > latest - LONGEST_CYCLE_DAYS; day--) {
        if (fits(self, day)) {
            return run_around(self, day);
        }
    }
    return NO_DAYS;
}

int date_facts_clock(const DateFacts *self) {
    if (self->known >> FACT_HOUR == 0) {
        return -1;
    }
    const int *values = self->values;
    int hour = values[FACT_HOUR];
    if (date_facts_know(self, FACT_HALF_DAY_HOUR)) {
        if (values[FACT_HALF_DAY_HOUR] < 1 || values[FACT_HALF_DAY_HOUR] > 12) {
            return -2;
        }
        hour = values[FACT_HALF_DAY_HOUR] % 12 + (values[FACT_HALF_DAY] == 2 ? 12 : 0);
    }
    if (hour > 23 || values[FACT_MINUTE] > 59 || values[FACT_SECOND] > 60) {
        return -2;
    }
    int clock_s = hour * 3600 + values[FACT_MINUTE] * 60 + values[FACT_SECOND];
    /* A fraction of a second past midnight is not midnight. */
    return clock_s == 0 && values[FACT_FRACTION] != 0 ? 1 : clock_s;
}
