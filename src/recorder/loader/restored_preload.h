// Keeps the recorder in a child whose launcher has overwritten LD_PRELOAD, as Isaac Sim's python.sh does.
//
// The parent puts the recorder before the launcher's value, which may name a GL library, and sets `restored_variable`.
// The child's recorder then takes the addition out again. Otherwise a program that executes itself until LD_PRELOAD has
// its own value would never stop.
#pragma once

#include "recorder/loader/child_environment.h"

namespace frametap::recorder {

/// It is 1 while the first entry of LD_PRELOAD is the recorder's addition.
inline constexpr char restored_variable[] = "FRAMETAP_RESTORED_PRELOAD";

/// Whether a child with this environment is meant to be recorded, but would start without the recorder.
bool has_dropped_recorder(Strings environment);

/// The entry for LD_PRELOAD of the recorder and the libraries that go with it, or null if a child could not load the
/// file, as after a chroot. A path with a space cannot be preloaded, so the entry is then the file's name, and its
/// folder must be on LD_LIBRARY_PATH.
const char* preload_entry();

/// For the recorder's constructor.
void hide_restored_preload();

/// `entry` is from preload_entry().
template <class Start>
int with_restored_preload(Strings environment, const char* entry, Start start) {
  const char* theirs = find_variable(environment, "LD_PRELOAD");
  const char* marker = find_variable(environment, restored_variable);
  const auto with_marker = [&](Strings preloading) {
    return with_entry(preloading, marker != nullptr ? marker - sizeof restored_variable : nullptr,
                      {{restored_variable, sizeof restored_variable - 1}, {"=1", 2}}, [&](Strings marked) {
                        return entry[0] == '/' ? start(marked) : with_recorder_on_library_path(marked, start);
                      });
  };
  constexpr std::string_view name = "LD_PRELOAD=";
  const std::string_view ours(entry, length_until(entry));
  if (theirs == nullptr) return with_entry(environment, nullptr, {name, ours}, with_marker);
  return with_entry(environment, theirs - name.size(), {name, ours, {":", 1}, {theirs, length_until(theirs)}},
                    with_marker);
}

}  // namespace frametap::recorder
