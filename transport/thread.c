#include "transport/thread.h"

#include <errno.h>
#include <signal.h>

/* GLib sets these up on first use, under locks that ThreadSanitizer cannot see. */
static void prepare_glib(void) {
    g_error_free(g_error_new_literal(G_FILE_ERROR, 0, ""));
    g_get_home_dir();
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_glib);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return failure == 0;
}
