/* The letters of date formats: what each means, and how it is written and read. */
#pragma once

#include "pattern/date_facts.h"

typedef struct {
    const char *php;
    const char *strftime; /* without its `%` */
    Fact fact;
    int width;                /* of the widest value; 0 for a whole name */
    char pad;                 /* fills a number to its width, or NUL */
    int bias;                 /* added to the fact when it is written */
    const char *const *names; /* of the values from 1, or NULL for a number */
} DateLetter;

/* A letter or, where that is NULL, one byte that stands for itself. */
typedef struct {
    const DateLetter *letter;
    char literal;
} DateToken;

/* The DateTokens of a format; NULL, with `error` set, if it is malformed. */
GArray *date_tokens_parse(const char *format, GError **error);

void date_letter_append(const DateLetter *self, Day day, int clock_s, GString *out);
/* Reads exactly `length` bytes, with or without padding. Returns the fact, or -1. */
int date_letter_read(const DateLetter *self, const char *text, size_t length);

/* The longest text that a letter stands for: "September" and "Wednesday". */
enum { DATE_LETTER_MAX_LENGTH = 9 };

extern const char *const DATE_MONTH_NAMES[];
