// Changes to the environment of a program that the app starts. Each calls `start` with a copy on the stack, since it
// may run in a vfork child.
#pragma once

#include <alloca.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "recorder/core/strings.h"
#include "recorder/loader/modules.h"
#include "wire/channel.h"
#include "wire/libraries.h"

namespace frametap::recorder {

using Strings = char* const*;

/// The parts make up NAME=VALUE. That takes the place of `old`, or comes last if that is null.
template <class Start>
int with_entry(Strings environment, const char* old, std::initializer_list<std::string_view> parts, Start start) {
  std::size_t length = 0;
  for (const std::string_view part : parts) length += part.size();
  char* const entry = static_cast<char*>(alloca(length + 1));
  char* end = entry;
  for (const std::string_view part : parts) {
    copy_bytes(end, part.data(), part.size());
    end += part.size();
  }
  *end = '\0';

  std::size_t count = 0;
  while (environment[count] != nullptr) ++count;
  char** copy = static_cast<char**>(alloca((count + 2) * sizeof(char*)));
  for (std::size_t i = 0; i < count; ++i) copy[i] = environment[i] == old ? entry : environment[i];
  copy[count] = old == nullptr ? entry : nullptr;
  copy[count + 1] = nullptr;
  return start(copy);
}

/// `preload` is the value of LD_PRELOAD, and `ours` the recorder's name in it. The libraries that go with it come
/// just before.
template <class Start>
int without_recorder(Strings environment, const char* preload, const char* ours, Start start) {
  const char* entry = preload - (sizeof "LD_PRELOAD=" - 1);
  const char* after = ours + sizeof wire::recorder_file_name - 1;
  ours = find_text(preload, wire::library_file_prefix);
  while (ours != preload && ours[-1] != ':' && ours[-1] != ' ') --ours;
  return with_entry(environment, entry, {{entry, ours}, {after, length_until(after)}}, start);
}

/// A recorder whose path has a space is preloaded by its name alone, and launchers set LD_LIBRARY_PATH anew.
template <class Start>
int with_recorder_on_library_path(Strings environment, Start start) {
  constexpr std::string_view name = "LD_LIBRARY_PATH=";
  const char* path = recorder_path();
  if (base_name(path) == path) return start(environment);
  const std::string_view folder(path, base_name(path) - 1);
  const char* value = find_variable(environment, "LD_LIBRARY_PATH");
  for (const char* item = value; item != nullptr;) {
    const std::size_t length = length_until(item, ':');
    if (length == folder.size() && std::equal(item, item + length, path, [](char a, char b) { return a == b; }))
      return start(environment);
    item = item[length] == ':' ? item + length + 1 : nullptr;
  }
  const std::string_view theirs(value, value != nullptr ? length_until(value) : 0);
  return with_entry(environment, value != nullptr ? value - name.size() : nullptr,
                    {name, theirs, {":", theirs.empty() ? 0U : 1U}, folder}, start);
}

}  // namespace frametap::recorder
