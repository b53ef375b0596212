// System calls made directly: they leave errno alone, are not cancellation points and pass through no wrapper.
#pragma once

#include <sys/syscall.h>

#include <csignal>
#include <cstdint>
#include <type_traits>

#include "recorder/core/abi.h"

namespace frametap::recorder {

template <class T>
Word to_word(T value) {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return reinterpret_cast<Word>(value);
  } else {
    return static_cast<Word>(value);
  }
}

/// Returns the kernel's result: minus the error number on failure.
template <class... Arguments>
long system_call(long number, Arguments... arguments) {
  const Word a[6] = {to_word(arguments)...};
#if defined(__x86_64__)
  register Word r10 asm("r10") = a[3];
  register Word r8 asm("r8") = a[4];
  register Word r9 asm("r9") = a[5];
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
#else
  register long x8 asm("x8") = number;
  register Word x0 asm("x0") = a[0];
  register Word x1 asm("x1") = a[1];
  register Word x2 asm("x2") = a[2];
  register Word x3 asm("x3") = a[3];
  register Word x4 asm("x4") = a[4];
  register Word x5 asm("x5") = a[5];
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return static_cast<long>(x0);
#endif
}

/// The result of a call that returns an address, or null if it failed.
inline void* to_address(long result) {
  return result < 0 && result > -4096 ? nullptr : reinterpret_cast<void*>(result);
}

/// Keeps signal handlers off this thread for a scope.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    // A blocked fault would kill the process. Sandboxes raise SIGSYS to emulate system calls.
    const std::uint64_t mask = ~(bit(SIGSEGV) | bit(SIGBUS) | bit(SIGSYS));
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &saved_, sizeof mask);
  }
  ~SignalsBlocked() { system_call(SYS_rt_sigprocmask, SIG_SETMASK, &saved_, nullptr, sizeof saved_); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  static constexpr std::uint64_t bit(int signal) { return std::uint64_t{1} << (signal - 1); }

  std::uint64_t saved_ = 0;
};

}  // namespace frametap::recorder
