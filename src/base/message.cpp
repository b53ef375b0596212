#include "base/message.h"

#include <cstdio>
#include <string>

#include "base/text.h"

namespace frametap::inline base {

void say(std::string_view text, std::FILE* out) {
  std::string message;
  for (const std::string& line : split(text, '\n')) {
    message += (message.empty() ? "frametap: " : "          ") + printable(line) + '\n';
  }
  std::fflush(stdout);
  std::fputs(message.c_str(), out);
}

void warn(std::string_view text) { say("warning: " + std::string(text)); }

}  // namespace frametap::inline base
