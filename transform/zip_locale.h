/* libarchive spells the names of members in the thread's locale. These calls make that UTF-8 for
 * a while, so that the result is the same under cron as in a terminal. */
#pragma once

#include <locale.h>

/* Returns what zip_locale_leave() needs. */
static inline locale_t zip_locale_enter(void) {
    return uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
}

static inline void zip_locale_leave(locale_t before) {
    locale_t entered = uselocale(before);
    if (entered != before) {
        freelocale(entered);
    }
}
