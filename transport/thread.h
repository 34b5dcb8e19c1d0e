/* What the transport's threads have in common. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that takes no signals: those are for the main thread. Sets errno on failure. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

typedef pthread_mutex_t HeldMutex;

static inline HeldMutex *mutex_hold(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeldMutex, pthread_mutex_unlock)

/* Holds `mutex` until the end of the block. */
#define HOLD(mutex) G_GNUC_UNUSED g_autoptr(HeldMutex) held = mutex_hold(mutex)
