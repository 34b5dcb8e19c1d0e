#include "pattern/date_token.h"

#include "pattern/error.h"

#include <string.h>

const char *const DATE_MONTH_NAMES[] = {"January",  "February", "March",  "April",     "May",
                                        "June",     "July",     "August", "September", "October",
                                        "November", "December", NULL};
static const char *const WEEKDAYS[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};
static const char *const UPPER_HALVES[] = {"AM", "PM", NULL};
static const char *const LOWER_HALVES[] = {"am", "pm", NULL};

static const DateLetter LETTERS[] = {
    {"Y", "Y", FACT_YEAR, 4, '0'},
    {"y", "y", FACT_SHORT_YEAR, 2, '0'},
    {"o", "G", FACT_WEEK_YEAR, 4, '0'},
    {"m", "m", FACT_MONTH, 2, '0'},
    {"n", "-m", FACT_MONTH, 2},
    {"M", "b", FACT_MONTH, 3, .names = DATE_MONTH_NAMES},
    {"F", "B", FACT_MONTH, .names = DATE_MONTH_NAMES},
    {"d", "d", FACT_DAY, 2, '0'},
    {"j", "-d", FACT_DAY, 2},
    {NULL, "e", FACT_DAY, 2, ' '},
    {"z", NULL, FACT_YEAR_DAY, 3, .bias = -1},
    {NULL, "j", FACT_YEAR_DAY, 3, '0'},
    {"W", "V", FACT_WEEK, 2, '0'},
    {"N", "u", FACT_WEEKDAY, 1},
    {"w", "w", FACT_SUNDAY_WEEKDAY, 1},
    {"D", "a", FACT_WEEKDAY, 3, .names = WEEKDAYS},
    {"l", "A", FACT_WEEKDAY, .names = WEEKDAYS},
    {"H", "H", FACT_HOUR, 2, '0'},
    {"G", "-H", FACT_HOUR, 2},
    {"h", "I", FACT_HALF_DAY_HOUR, 2, '0'},
    {"g", "-I", FACT_HALF_DAY_HOUR, 2},
    {"A", "p", FACT_HALF_DAY, .names = UPPER_HALVES},
    {"a", "P", FACT_HALF_DAY, .names = LOWER_HALVES},
    {"i", "M", FACT_MINUTE, 2, '0'},
    {"s", "S", FACT_SECOND, 2, '0'},
    {"v", NULL, FACT_FRACTION, 3, '0'},
    {"u", "f", FACT_FRACTION, 6, '0'},
};

/* Java's and Moment's spellings, longest first. Read as PHP letters they would print nonsense. */
static const char *const FOREIGN[][2] = {
    {"yyyy", "Y"}, {"YYYY", "Y"}, {"MMMM", "F"}, {"MMM", "M"}, {"yy", "y"},
    {"YY", "y"},   {"MM", "m"},   {"dd", "d"},   {"DD", "d"},  {"HH", "H"},
    {"hh", "h"},   {"ss", "s"},   {"SS", "s"},   {"mm", NULL}, {"'T'", "\\T"},
};

/* Our spelling of a format that is in another tool's, or NULL if it is not. */
static char *translate_foreign(const char *format) {
    g_autoptr(GString) ours = g_string_new("");
    bool foreign = false;
    bool after_hour = false;
    while (*format != '\0') {
        size_t i = 0;
        while (i < G_N_ELEMENTS(FOREIGN) && !g_str_has_prefix(format, FOREIGN[i][0])) {
            i++;
        }
        if (i == G_N_ELEMENTS(FOREIGN)) {
            size_t length = format[0] == '\\' && format[1] != '\0' ? 2 : 1;
            g_string_append(ours, *format == 'T' ? "\\" : "");
            g_string_append_len(ours, format, (gssize)length);
            format += length;
            continue;
        }
        bool is_minute = after_hour && g_ascii_strcasecmp(FOREIGN[i][0], "mm") == 0;
        g_string_append(ours, is_minute ? "i" : FOREIGN[i][1] != NULL ? FOREIGN[i][1] : "m");
        after_hour = g_ascii_tolower(*format) == 'h';
        format += strlen(FOREIGN[i][0]);
        foreign = true;
    }
    return foreign ? g_strdup(ours->str) : NULL;
}

/* Appends the letter that `*text` begins with, and steps over it. */
static bool take_letter(GArray *tokens, const char **text, bool php) {
    for (size_t i = 0; i < G_N_ELEMENTS(LETTERS); i++) {
        const char *spelling = php ? LETTERS[i].php : LETTERS[i].strftime;
        if (spelling != NULL && g_str_has_prefix(*text, spelling)) {
            g_array_append_val(tokens, ((DateToken){.letter = &LETTERS[i]}));
            *text += strlen(spelling);
            return true;
        }
    }
    return false;
}

static void take_literal(GArray *tokens, const char **text) {
    g_array_append_val(tokens, ((DateToken){.literal = **text}));
    ++*text;
}

static bool parse_php(GArray *tokens, const char *format, GError **error) {
    g_autofree char *ours = translate_foreign(format);
    if (ours != NULL) {
        g_set_error(error, PATTERN_ERROR, PATTERN_ERROR_MALFORMED,
                    "the date format \"%s\" is in another tool's spelling; write %s", format, ours);
        return false;
    }
    for (const char *text = format; *text != '\0';) {
        if (text[0] == '\\' && text[1] != '\0') {
            text++;
            take_literal(tokens, &text);
        } else if (!g_ascii_isalpha(*text)) {
            take_literal(tokens, &text);
        } else if (!take_letter(tokens, &text, true)) {
            g_set_error(error, PATTERN_ERROR, PATTERN_ERROR_MALFORMED,
                        "\"%c\" in \"%s\" is no date letter; for the letter itself write \\%c",
                        *text, format, *text);
            return false;
        }
    }
    return true;
}

static bool parse_strftime(GArray *tokens, const char *format, GError **error) {
    for (const char *text = format; *text != '\0';) {
        if (*text != '%' || *++text == '%') {
            take_literal(tokens, &text);
        } else if (*text == 'F' || *text == 'T') {
            parse_php(tokens, *text++ == 'F' ? "Y-m-d" : "H:i:s", NULL);
        } else if (!take_letter(tokens, &text, false)) {
            g_set_error(error, PATTERN_ERROR, PATTERN_ERROR_MALFORMED,
                        "\"%%%.1s\" in \"%s\" is no date letter", text, format);
            return false;
        }
    }
    return true;
}

GArray *date_tokens_parse(const char *format, GError **error) {
    if (*format == '\0') {
        g_set_error(error, PATTERN_ERROR, PATTERN_ERROR_MALFORMED, "the date format is empty");
        return NULL;
    }
    g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(DateToken));
    bool ok = strchr(format, '%') != NULL ? parse_strftime(tokens, format, error)
                                          : parse_php(tokens, format, error);
    return ok ? g_steal_pointer(&tokens) : NULL;
}

static size_t name_length(const DateLetter *self, const char *name) {
    return self->width > 0 ? (size_t)self->width : strlen(name);
}

void date_letter_append(const DateLetter *self, Day day, int clock_s, GString *out) {
    int value = fact_value(self->fact, day, clock_s) + self->bias;
    if (self->names != NULL) {
        const char *name = self->names[value - 1];
        g_string_append_len(out, name, (gssize)name_length(self, name));
        return;
    }
    char text[DATE_LETTER_MAX_LENGTH];
    int length = 0;
    do {
        text[sizeof text - ++length] = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    while (self->pad != '\0' && length < self->width) {
        text[sizeof text - ++length] = self->pad;
    }
    g_string_append_len(out, text + sizeof text - length, length);
}

int date_letter_read(const DateLetter *self, const char *text, size_t length) {
    if (self->names != NULL) {
        for (int i = 0; self->names[i] != NULL; i++) {
            if (name_length(self, self->names[i]) == length &&
                g_ascii_strncasecmp(self->names[i], text, length) == 0) {
                return i + 1;
            }
        }
        return -1;
    }
    if (length == 0 || length > (size_t)self->width) {
        return -1;
    }
    int value = 0;
    for (size_t i = length > 1 && self->pad == ' ' && text[0] == ' '; i < length; i++) {
        if (!g_ascii_isdigit(text[i])) {
            return -1;
        }
        value = value * 10 + (text[i] - '0');
    }
    return value - self->bias;
}
