#include "recorder/os/wakes.h"

#include <linux/futex.h>

#include <utility>

#include "recorder/core/memory.h"
#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/loader/modules.h"
#include "recorder/os/os_call.h"

namespace frametap::recorder {
namespace {

using WakeKind = wire::Waitable::Kind;

constinit thread_local bool has_named_itself = false;
/// The condition variable on which this thread last woke another.
constinit thread_local const pthread_cond_t* last_signalled = nullptr;
constinit std::atomic<std::uint32_t> waiters_word{0};

std::uint32_t word_in(const void* object, std::size_t place) {
  return __atomic_load_n(static_cast<const std::uint32_t*>(object) + place, __ATOMIC_RELAXED);
}

/// glibc 2.41 took two words out of a condition variable, and some distributions did so earlier. Its __wrefs is the
/// word whose lowest bit says that processes share it.
[[gnu::cold]] std::uint32_t find_waiters_word() {
  using Init = int(pthread_cond_t*, const pthread_condattr_t*);
  auto* init = reinterpret_cast<Init*>(find_in_c_library("pthread_cond_init"));
  const pthread_condattr_t shared{.__align = PTHREAD_PROCESS_SHARED};
  pthread_cond_t sample{};
  if (init != nullptr) init(&sample, &shared);
  std::uint32_t place = 1;
  while (place + 1 < sizeof sample / 4 && word_in(&sample, place) != 1) ++place;
  waiters_word.store(place, std::memory_order_relaxed);
  return place;
}

std::uint32_t wrefs_of(const pthread_cond_t& condition) {
  const std::uint32_t place = waiters_word.load(std::memory_order_relaxed);
  return word_in(&condition, place != 0 ? place : find_waiters_word());
}

wire::Waitable at_address(const void* object, WakeKind kind, bool is_shared) {
  return {to_word(object), 0, kind, is_shared ? wire::Waitable::shared : std::uint8_t{0}};
}

void store_wake(wire::Waitable object, wire::Ticks time) {
  const auto write = [](void* to, const void* from) { copy_bytes(to, from, sizeof(wire::WakeNote)); };
  try_store_note(wire::WakeNote::type, time, sizeof(wire::WakeNote), write, &object);
}

template <class Object>
[[gnu::noinline]] void note_wake_of(const Object& object, std::uint8_t flags = 0) {
  if (!tracing_os_calls()) return;
  wire::Waitable waitable = waitable_of(object);
  waitable.flags |= flags;
  note_wake(waitable, now());
}

[[gnu::always_inline]] inline void note_signal(const pthread_cond_t& condition, std::uint8_t flags) {
  constexpr std::uint32_t one_waiter = 8;
  const bool has_waiter = wrefs_of(condition) >= one_waiter;
  // The first signal that nobody waits for is noted too. It shows that the waiter does not need every one.
  if (has_waiter || &condition == last_signalled) [[unlikely]] {
    last_signalled = has_waiter ? &condition : nullptr;
    note_wake_of(condition, flags);
  }
}

void note_signal_for_one(const pthread_cond_t& condition) { note_signal(condition, 0); }
void note_broadcast(const pthread_cond_t& condition) { note_signal(condition, wire::Waitable::for_all); }

void note_post(const sem_t& semaphore) {
  constexpr std::size_t waiters = 1;
  if (word_in(&semaphore, waiters) != 0) [[unlikely]]
    note_wake_of(semaphore);
}

void note_rwlock_unlock(const pthread_rwlock_t& lock) {
  constexpr std::uint32_t write_locked = 2, one_reader = 8, futex_used = 2;
  const std::uint32_t readers = word_in(&lock.__data.__readers, 0);
  if ((readers & write_locked) != 0 &&
      (readers >= one_reader || (word_in(&lock.__data.__writers_futex, 0) & futex_used) != 0)) [[unlikely]]
    note_wake_of(lock);
}

}  // namespace

wire::Waitable waitable_of(const pthread_mutex_t& mutex) {
  constexpr std::uint32_t shared = 128;
  return at_address(&mutex, WakeKind::mutex, (word_in(&mutex.__data.__kind, 0) & shared) != 0);
}

wire::Waitable waitable_of(const pthread_rwlock_t& lock) {
  return at_address(&lock, WakeKind::rwlock, lock.__data.__shared != 0);
}

wire::Waitable waitable_of(const pthread_cond_t& condition) {
  return at_address(&condition, WakeKind::condition, (wrefs_of(condition) & 1) != 0);
}

wire::Waitable waitable_of(const sem_t& semaphore) {
  constexpr std::size_t shared = 2;
  return at_address(&semaphore, WakeKind::semaphore, word_in(&semaphore, shared) != 0);
}

void note_wake(wire::Waitable object, wire::Ticks time) {
  if (OwnWork::is_around(FRAMETAP_THIS_FRAME)) return;
  if (!std::exchange(has_named_itself, true)) store_wake({pthread_self(), 0, WakeKind::own_thread}, time);
  store_wake(object, time);
}

void note_unlock(const pthread_mutex_t& mutex) {
  // An ordinary mutex holds 2 while it is contended. The others hold their owner's tid.
  const std::uint32_t word = word_in(&mutex.__data.__lock, 0);
  if (word > 1 && (is_ordinary(mutex) || (word & FUTEX_WAITERS) != 0)) [[unlikely]]
    note_wake_of(mutex);
}

void note_new_thread(const pthread_t* handle, wire::Ticks start) {
  // The new thread may already have freed that memory.
  if (start != 0) note_wake({peek(to_word(handle)), 0, WakeKind::thread}, start);
}

// NOLINTBEGIN(bugprone-macro-parentheses): one of them is a type.
#define FRAMETAP_WAKER_CODE(symbol, version, Object, note) \
  int frametap_##symbol(Object* object) {                  \
    static constinit NextSymbol next{#symbol, version};    \
    note(*object);                                         \
    return next.as<int(Object*)>()(object);                \
  }
#define FRAMETAP_WAKER(symbol, Object, note)                   \
  FRAMETAP_EXPORT int frametap_##symbol(Object*) asm(#symbol); \
  FRAMETAP_WAKER_CODE(symbol, nullptr, Object, note)
#if defined(__x86_64__)
// The first version of these has another layout, and is left alone.
#define FRAMETAP_CONDITION_WAKER(symbol, note)                     \
  FRAMETAP_EXPORT int frametap_##symbol(pthread_cond_t*);          \
  FRAMETAP_WAKER_CODE(symbol, "GLIBC_2.3.2", pthread_cond_t, note) \
  asm(".symver frametap_" #symbol ", " #symbol "@@GLIBC_2.3.2");
#else
#define FRAMETAP_CONDITION_WAKER(symbol, note) FRAMETAP_WAKER(symbol, pthread_cond_t, note)
#endif
// NOLINTEND(bugprone-macro-parentheses)

FRAMETAP_WAKER(pthread_mutex_unlock, pthread_mutex_t, note_unlock)
FRAMETAP_WAKER(pthread_rwlock_unlock, pthread_rwlock_t, note_rwlock_unlock)
FRAMETAP_WAKER(sem_post, sem_t, note_post)
FRAMETAP_CONDITION_WAKER(pthread_cond_signal, note_signal_for_one)
FRAMETAP_CONDITION_WAKER(pthread_cond_broadcast, note_broadcast)
// The objects of C11 are those of POSIX under other names.
FRAMETAP_WAKER(mtx_unlock, pthread_mutex_t, note_unlock)
FRAMETAP_WAKER(cnd_signal, pthread_cond_t, note_signal_for_one)
FRAMETAP_WAKER(cnd_broadcast, pthread_cond_t, note_broadcast)

}  // namespace frametap::recorder
