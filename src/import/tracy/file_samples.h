// The stack samples of a .tracy file. They come with their threads, and wait here for the stacks, which come later.
#pragma once

#include "base/external_sorter.h"
#include "import/stacks/stack_builder.h"
#include "import/tracy/file_tables.h"

namespace frametap::tracy {

class FileSamples {
 public:
  FileSamples(Input& in, FileTables& tables) : in_(in), tables_(tables) {}

  /// Reads the two lists that end a thread.
  void read_lists(ThreadId thread);
  void skip_lists() { in_.skip_list(sample_bytes), in_.skip_list(sample_bytes); }
  /// Reads the sections of call stacks and of their frames, unless there are no samples.
  void read_stacks();
  /// If the file ended before the stacks, the samples have none.
  void give(Nanoseconds period, CaptureSink& sink);

 private:
  static constexpr std::size_t sample_bytes = 11;

  struct Sample {
    std::int64_t time;
    ThreadId thread;
    std::uint32_t stack;
    bool is_switch;

    bool operator<(const Sample& other) const { return std::pair(time, thread) < std::pair(other.time, other.thread); }
  };

  AddressId address_of(std::uint64_t frame);
  void read_frame();

  Input& in_;
  FileTables& tables_;
  ExternalSorter<Sample, std::less<>> samples_;
  std::vector<bool> is_sampled_;  ///< By Tracy's number for a stack. Zones, messages and allocations have stacks too.
  std::vector<StackId> stacks_{no_stack};                   ///< By the same number, which counts from 1.
  std::unordered_map<std::uint64_t, AddressId> addresses_;  ///< Those whose frames have yet to be read.
  StackBuilder builder_;
};

}  // namespace frametap::tracy
