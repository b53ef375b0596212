// Tells the collector when a thread is about to wake another.
//
// Nothing is stored unless the C library's own fields say that a thread waits. The library is then about to make a
// system call, beside which the note costs little.
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "wire/waits.h"

namespace frametap::recorder {

/// The note is dropped if there is no room for it, since the thread may hold a lock.
void note_wake(wire::Waitable object, wire::Ticks time);
void note_unlock(const pthread_mutex_t& mutex);
/// `handle` is where pthread_create has put the new thread's, and `start` is when that call began.
void note_new_thread(const pthread_t* handle, wire::Ticks start);

wire::Waitable waitable_of(const pthread_mutex_t& mutex);
wire::Waitable waitable_of(const pthread_rwlock_t& lock);
wire::Waitable waitable_of(const pthread_cond_t& condition);
wire::Waitable waitable_of(const sem_t& semaphore);

/// Whether it is neither robust nor a priority mutex.
inline bool is_ordinary(const pthread_mutex_t& mutex) {
  constexpr int robust_or_priority = 0x70;
  return (__atomic_load_n(&mutex.__data.__kind, __ATOMIC_RELAXED) & robust_or_priority) == 0;
}

}  // namespace frametap::recorder
