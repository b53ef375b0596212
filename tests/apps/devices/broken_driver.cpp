// A driver for any API that, as it is loaded, does what BROKEN says: crash, exit or hang.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

[[gnu::constructor]] static void break_down() {
  const char* how = std::getenv("BROKEN");
  std::puts("chatter");
  if (how == nullptr || std::string_view(how) == "crash") std::raise(SIGSEGV);
  if (how != nullptr && std::string_view(how) == "exit") std::exit(1);
  std::signal(SIGTERM, SIG_IGN);
  while (true) pause();
}
