/* Zones, frame marks and counters for frametap, in C and C++. There is nothing to link.
 *
 *   void step(void) {
 *     FRAMETAP_ZONE("physics");          until the end of the block
 *     frametap_counter("bodies", 42);
 *   }
 *   frametap_zone_begin("loading");  ...  frametap_zone_end();      on one thread, and nested
 *   frametap_frame_mark();             ends a frame
 *   frametap_save();                   has a flight recording (--keep-last) saved, and returns at once
 *
 * A name is any text, and is read before the call returns. Unless the program runs under `frametap profile`, each of
 * these is a branch that is never taken. With FRAMETAP_DISABLE defined, and on other systems than Linux, they are
 * nothing at all. */
#ifndef FRAMETAP_FRAMETAP_H
#define FRAMETAP_FRAMETAP_H

#include <stdint.h>

/* Later versions only add to its end. */
struct frametap_recorder {
  uint64_t size;
  uint32_t (*name)(const char* name, const char* file, int line);
  uint64_t (*start)(uint32_t name);
  void (*record)(uint32_t name, uint64_t start);
  void (*begin)(const char* name, const char* file, int line);
  void (*end)(void);
  void (*frame_mark)(void);
  void (*counter)(const char* name, double value);
  void* (*make_python_zones)(const void* in_interpreter, void* bases, void* token_of,
                             void* other); /* For the package. */
  void (*save)(void);
};

/* No kernel has this option of prctl. The recorder answers it with the address of its functions, which works however
 * the program was linked. */
#define FRAMETAP_PRCTL_OPTION 0x46544150

#if defined(__linux__) && defined(__GNUC__) && !defined(FRAMETAP_DISABLE)

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One for each program or library. */
extern const struct frametap_recorder* frametap_recorder_;
__attribute__((weak, visibility("hidden"))) const struct frametap_recorder* frametap_recorder_; /* NOLINT */

#define FRAMETAP_IS_ON_ __builtin_expect(!!frametap_recorder_, 0)

/* Before the program's own constructors, so that they can have zones. */
__attribute__((constructor(101))) static void frametap_attach_(void) {
  const int saved = errno;
  if (!frametap_recorder_ && getenv("FRAMETAP_CHANNEL")) prctl(FRAMETAP_PRCTL_OPTION, &frametap_recorder_, 0L, 0L, 0L);
  errno = saved;
}

struct frametap_scope_ {
  uint64_t start; /* 0 if it is not recorded. */
  uint32_t name;
};

/* A literal is looked up once, and `known` then has its number plus 1. For any other name, `known` is null. */
static __inline__ struct frametap_scope_ frametap_enter_(const char* name, const char* file, int line,
                                                         uint32_t* known) {
  struct frametap_scope_ scope = {0, 0};
  if (FRAMETAP_IS_ON_) {
    scope.name = known ? __atomic_load_n(known, __ATOMIC_RELAXED) : 0;
    if (scope.name-- == 0) {
      scope.name = frametap_recorder_->name(name, file, line);
      if (known) __atomic_store_n(known, scope.name + 1, __ATOMIC_RELAXED);
    }
    scope.start = frametap_recorder_->start(scope.name);
  }
  return scope;
}

static __inline__ void frametap_leave_(const struct frametap_scope_* scope) {
  if (__builtin_expect(!!scope->start, 0)) frametap_recorder_->record(scope->name, scope->start);
}

static __inline__ void frametap_zone_begin_at_(const char* name, const char* file, int line) {
  if (FRAMETAP_IS_ON_) frametap_recorder_->begin(name, file, line);
}

static __inline__ void frametap_zone_end(void) {
  if (FRAMETAP_IS_ON_) frametap_recorder_->end();
}

static __inline__ void frametap_frame_mark(void) {
  if (FRAMETAP_IS_ON_) frametap_recorder_->frame_mark();
}

static __inline__ void frametap_counter(const char* name, double value) {
  if (FRAMETAP_IS_ON_) frametap_recorder_->counter(name, value);
}

static __inline__ void frametap_save(void) {
  if (FRAMETAP_IS_ON_ && frametap_recorder_->size > __builtin_offsetof(struct frametap_recorder, save))
    frametap_recorder_->save();
}

#ifdef __cplusplus
}
#endif

/* Being static, is_literal is decided before any inlining. */
#define FRAMETAP_NUMBERED_ZONE_(name, number)                                                             \
  static const int frametap_is_literal_##number = __builtin_constant_p(name);                             \
  static uint32_t frametap_known_##number;                                                                \
  const struct frametap_scope_ frametap_zone_##number __attribute__((cleanup(frametap_leave_), unused)) = \
      frametap_enter_(name, __FILE__, __LINE__, frametap_is_literal_##number ? &frametap_known_##number : 0)
#define FRAMETAP_COUNTED_ZONE_(name, number) FRAMETAP_NUMBERED_ZONE_(name, number)
#define FRAMETAP_ZONE(name) FRAMETAP_COUNTED_ZONE_(name, __COUNTER__)
#define frametap_zone_begin(name) frametap_zone_begin_at_(name, __FILE__, __LINE__)

#else

#define FRAMETAP_ZONE(name) ((void)(name))
#define frametap_zone_begin(name) ((void)(name))
#define frametap_zone_end() ((void)0)
#define frametap_frame_mark() ((void)0)
#define frametap_save() ((void)0)
#define frametap_counter(name, value) ((void)(name), (void)(value))

#endif
#endif
