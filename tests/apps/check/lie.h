// What both lying drivers share. LIE names the lie, and a driver is honest without it.
#pragma once

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

inline bool lies(std::string_view how) {
  static const char* const chosen = std::getenv("LIE");
  return chosen != nullptr && chosen == how;
}

/// For the lies crash, exit and hang.
inline void break_down_if_asked() {
  if (lies("crash")) std::raise(SIGSEGV);
  if (lies("exit")) std::exit(0);
  while (lies("hang")) pause();
}
