#include "recorder/loader/restored_preload.h"

#include <fcntl.h>
#include <unistd.h>

#include "recorder/core/recording.h"
#include "recorder/core/system_call.h"

namespace frametap::recorder {

bool has_dropped_recorder(Strings environment) {
  const char* channel = find_variable(environment, wire::channel_variable);
  if (channel == nullptr || compare(channel, wire::no_channel) == 0) return false;
  const char* preload = find_variable(environment, "LD_PRELOAD");
  return (preload == nullptr || find_text(preload, wire::recorder_file_name) == nullptr) && recording_is_on();
}

const char* preload_entry() {
  const char* path = recorder_path();
  if (path[0] != '/' || system_call(SYS_faccessat, AT_FDCWD, path, R_OK) != 0) return nullptr;
  if (find_text(path, " ") != nullptr) path = base_name(path);
  // Threads that do this at once write the same bytes.
  static constinit char entries[(std::size(wire::library_names) + 1) * 1024];
  if (recording.settings.preloaded.bits == 0 || length_until(path) >= 1000) return path;
  char* end = entries;
  const auto add = [&end](const char* text, std::size_t length) { copy_bytes(end, text, length), end += length; };
  for (std::size_t library = 0; library < std::size(wire::library_names); ++library) {
    if (!recording.settings.preloaded.has(static_cast<wire::Library>(library))) continue;
    add(path, static_cast<std::size_t>(base_name(path) - path));
    for (const char* part : {+wire::library_file_prefix, wire::library_names[library], ".so "})
      add(part, length_until(part));
  }
  add(path, length_until(path));
  return entries;
}

void hide_restored_preload() {
  char* const marker = const_cast<char*>(find_variable(environ, restored_variable));
  if (marker == nullptr || *marker != '1') return;
  *marker = '0';
  char* const preload = const_cast<char*>(find_variable(environ, "LD_PRELOAD"));
  if (preload == nullptr) return;
  const char* rest = preload + length_until(preload, ':');
  const char* recorder = find_text(preload, wire::recorder_file_name);
  if (recorder == nullptr || recorder > rest) return;
  if (*rest == ':') {
    char* to = preload;
    while (*++rest != '\0') *to++ = *rest;
    while (*to != '\0') *to++ = '\0';
    return;
  }
  // The launcher had unset the variable. The list cannot be shortened, since some runtimes look for the auxiliary
  // vector behind its end, so the marker takes this place too.
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (after_prefix(*entry, "LD_PRELOAD=") == preload) *entry = marker - sizeof restored_variable;
  }
}

}  // namespace frametap::recorder
