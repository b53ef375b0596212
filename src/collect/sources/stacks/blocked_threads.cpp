#include "collect/sources/stacks/blocked_threads.h"

#include <fmt/format.h>

#include <cstring>

#include "base/file.h"
#include "base/text.h"
#include "system/other_memory.h"
#include "wire/whereabouts.h"

namespace frametap::inline collect {

std::optional<BlockedThread> BlockedThread::look_at(std::int64_t pid, std::int64_t tid, const wire::ThreadSlot& slot,
                                                    bool in_calls_too) {
  wire::Whereabouts place;
  const auto is_left_to_its_call = [&] {
    wire::LatestGraphicsCall graphics{};
    return !read_other_memory(pid, slot.whereabouts, place) ||
           (!in_calls_too && (place.os_call != 0 || !read_other_memory(pid, slot.latest_graphics_call, graphics) ||
                              graphics.frame != 0));
  };
  if (is_left_to_its_call()) return std::nullopt;
  // It has "running", or else a system call's number and arguments, and then those two registers.
  const std::string path = fmt::format("/proc/{}/task/{}/syscall", pid, tid), state = read_small_file(path);
  const std::vector<std::string> words = split(state, ' ');
  if (words.size() < 3) return std::nullopt;
  const std::uint64_t bottom = std::strtoull(words[words.size() - 2].c_str(), nullptr, 16);
  BlockedThread thread{{std::strtoull(words.back().c_str(), nullptr, 16)}};
  thread.registers.set(wire::Registers::stack_pointer, bottom);
  thread.stack.resize(64 << 10);
  thread.stack.resize(read_other_memory(pid, bottom, thread.stack.data(), thread.stack.size()));
  if (thread.stack.empty() || is_left_to_its_call() || read_small_file(path) != state) return std::nullopt;

  if (place.os_call - 1 < wire::function_count) thread.call = wire::FunctionId{place.os_call - 1};
  std::uint64_t record[2];
  if (thread.call && place.frame_record >= bottom && place.callers_stack > place.frame_record &&
      place.callers_stack - bottom < thread.stack.size() && place.callers_stack - place.frame_record >= sizeof record) {
    std::memcpy(record, &thread.stack[place.frame_record - bottom], sizeof record);
    wire::Registers& callers = thread.callers_registers.emplace(wire::Registers{record[1]});
    callers.set(wire::Registers::frame_pointer, record[0]);
    callers.set(wire::Registers::stack_pointer, place.callers_stack);
  }
  return thread;
}

}  // namespace frametap::inline collect
