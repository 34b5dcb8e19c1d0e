/* The error domain of malformed patterns and date formats. */
#pragma once

#include <glib.h>

#define PATTERN_ERROR (pattern_error_quark())
GQuark pattern_error_quark(void);

typedef enum { PATTERN_ERROR_MALFORMED } PatternError;
