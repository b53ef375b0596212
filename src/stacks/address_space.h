// Which module is at an address in a process, at a given time.
//
// The list comes from /proc/PID/maps, and is read again when an address is not in it. A stack is unwound some
// milliseconds after it was taken, and a library may have been unloaded in between. So each mapping holds only between
// the unloads around it.
#pragma once

#include <map>
#include <memory>
#include <tuple>

#include <functional>
#include "base/time.h"
#include "stacks/module.h"

namespace frametap::stacks {

/// The file that a process has mapped. It may be in another mount namespace, or be a program that has been replaced
/// since it started.
std::optional<ElfFile> open_mapped_file(std::int64_t pid, const std::string& path, std::uint64_t inode);

/// The modules of all processes. Each file is opened once.
class Modules {
 public:
  /// `inode` is that of the file that the process has mapped, which may no longer be the one at `path`.
  std::shared_ptr<Module> open(std::int64_t pid, const std::string& path, std::uint64_t inode);
  std::shared_ptr<Module> add_generated(std::int64_t pid);

  /// Gives up those that no process has mapped.
  std::vector<std::shared_ptr<Module>> take_unused();
  [[nodiscard]] std::vector<std::shared_ptr<Module>> all() const;
  [[nodiscard]] std::size_t size() const { return all_.size(); }

 private:
  /// The path, the inode, and the time of the last change. For generated code, a number of its own.
  std::map<std::tuple<std::string, std::uint64_t, std::int64_t>, std::shared_ptr<Module>> all_;
  std::int64_t generated_count_ = 0;
};

class AddressSpace {
 public:
  /// `read_last_unload` gives the time at which code was last unloaded.
  AddressSpace(std::int64_t pid, Modules& modules, std::function<Nanoseconds()> read_last_unload)
      : pid_(pid), modules_(modules), read_last_unload_(std::move(read_last_unload)) {}

  /// Comes before each round's lookups. `now` is from before the call.
  void begin_round(Nanoseconds now);
  /// For an exec.
  void expect_changes() { is_stale_ = true; }

  /// Null if no code is known to have been there then.
  Place* find(std::uint64_t address, Nanoseconds time);

  /// Whether this user may not read the list.
  [[nodiscard]] bool was_refused() const { return was_refused_; }

 private:
  struct Mapping {
    std::uint64_t begin, end, offset, inode;
    std::string path;
    Nanoseconds from;
    Nanoseconds until = Nanoseconds::max();
    std::shared_ptr<Module> module;  ///< Once it is needed.
    std::uint64_t bias = 0;
    bool is_data = false;  ///< It is not executable, and is not known to hold the code of its file.
  };

  void read_mappings();
  Mapping* mapping_at(std::uint64_t address, Nanoseconds time);
  void open_module(Mapping& mapping);

  std::int64_t pid_;
  Modules& modules_;
  std::function<Nanoseconds()> read_last_unload_;
  std::vector<Mapping> mappings_;  ///< In order.
  std::vector<Mapping> former_;    ///< Those that have gone, for the stacks that are still to come.
  std::shared_ptr<Module> generated_;
  Nanoseconds now_{};
  Nanoseconds next_reading_{};
  Nanoseconds last_unload_{};
  Nanoseconds unchanged_until_{};  ///< No code was unloaded between the last reading and then.
  bool is_stale_ = true;
  bool has_read_in_round_ = false;
  bool was_refused_ = false;
};

}  // namespace frametap::stacks
