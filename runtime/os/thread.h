/* The system's threads, as far as the pool needs them. */
#ifndef TENON_RUNTIME_OS_THREAD_H
#define TENON_RUNTIME_OS_THREAD_H

#include <pthread.h>
#include <semaphore.h>

#include "tenon/base.h"

/* Must not be moved while it runs. */
typedef struct TnThread {
    pthread_t handle;
    sem_t wakings;
    long process;
} TnThread;

/* Returns false if the system refuses. */
bool tn_thread_start(TnThread *thread, void *(*function)(void *), void *argument);

/* Waits for its function to return. In a forked child, which has no such thread, it does not. */
void tn_thread_join(TnThread *thread);

/* A thread sleeps until it is woken, even if that came first. Waking takes no lock. */
void tn_thread_sleep(TnThread *self);
void tn_thread_wake(TnThread *thread);

/* Lets another thread have this core. */
void tn_thread_yield(void);

#endif
