/* Turns the path of one real file into a source pattern for its whole series. */
#pragma once

#include "pattern/day.h"

typedef struct {
    char *pattern;     /* the caller frees it */
    Day day;           /* the date in the path, or DAY_NONE */
    bool is_ambiguous; /* day and month could be the other way round */
} NameGuess;

/* Of two readings of a date, it takes the one closer to `near`. */
NameGuess name_guess(const char *path, Day near);
