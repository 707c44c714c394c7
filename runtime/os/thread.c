/* The threads of POSIX. */
#include "runtime/os/thread.h"

#include <sched.h>
#include <unistd.h>

bool tn_thread_start(TnThread *thread, void *(*function)(void *), void *argument) {
    thread->process = getpid();
    if (sem_init(&thread->wakings, 0, 0) != 0)
        return false;
    bool started = pthread_create(&thread->handle, NULL, function, argument) == 0;
    if (!started)
        sem_destroy(&thread->wakings);
    return started;
}

void tn_thread_join(TnThread *thread) {
    if (thread->process != getpid())
        return;
    pthread_join(thread->handle, NULL);
    sem_destroy(&thread->wakings);
}

void tn_thread_sleep(TnThread *self) {
    while (sem_wait(&self->wakings) != 0)
        continue;
}

void tn_thread_wake(TnThread *thread) {
    sem_post(&thread->wakings);
}

void tn_thread_yield(void) {
    sched_yield();
}
