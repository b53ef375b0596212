#include "recorder/os/descriptors.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstddef>
#include <utility>

#include "recorder/core/memory.h"
#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"

namespace frametap::recorder {
namespace {

using DescriptorKind = wire::Waitable::Kind;

/// Not every way of closing a descriptor has a wrapper.
constexpr double remembered_ns = 20e6;
constexpr double file_use_ns = 500'000;
/// The rest of a file's use is dropped if it is shorter than this, unless an earlier part was stored.
constexpr double least_file_use_ns = 100'000;
constexpr unsigned known_count = 1024;

/// It fits in one word, so that threads and signal handlers need no lock.
struct KnownDescriptor {
  std::uint32_t inode;
  DescriptorKind kind;
  std::uint8_t high_bits;  ///< Of its number.
  std::uint16_t period;    ///< In which it was looked at.
};
constinit std::atomic<std::uint64_t> known_descriptors[known_count]{};
constinit std::atomic<std::uint16_t> generations[known_count]{};

struct FileRun {
  wire::Ticks start = 0, duration = 0;
  std::int64_t bytes = 0;
  wire::FunctionId function{};
  int descriptor = -1;
  std::uint16_t generation = 0;
  bool was_stored = false;
};
constinit thread_local FileRun file_run;

/// Returns its length, which is 0 if there is no /proc.
std::size_t read_name(int descriptor, char* name, std::size_t room) {
  char path[40] = "/proc/thread-self/fd/";
  append_number(path, descriptor);
  return static_cast<std::size_t>(std::max(0L, system_call(SYS_readlinkat, AT_FDCWD, path, name, room)));
}

KnownDescriptor look_at(int descriptor) {
  struct stat status {};
  if (system_call(SYS_fstat, descriptor, &status) != 0) return {};
  const auto inode = static_cast<std::uint32_t>(status.st_ino);
  if (S_ISFIFO(status.st_mode)) return {inode, DescriptorKind::pipe};
  if (S_ISSOCK(status.st_mode)) return {inode, DescriptorKind::socket};
  if (S_ISCHR(status.st_mode)) return {0, DescriptorKind::device};
  // An eventfd and its kin have no file type, or look like an empty file in newer kernels.
  char name[32] = {};
  if ((status.st_mode & S_IFMT) != 0 && status.st_size != 0) return {0, DescriptorKind::file};
  read_name(descriptor, name, sizeof name - 1);
  const char* type = after_prefix(name, "anon_inode:");
  if (type == nullptr) return {0, (status.st_mode & S_IFMT) != 0 ? DescriptorKind::file : DescriptorKind::device};
  return {0, compare(type, "[eventfd]") == 0     ? DescriptorKind::eventfd
             : compare(type, "[timerfd]") == 0   ? DescriptorKind::timerfd
             : compare(type, "[eventpoll]") == 0 ? DescriptorKind::epoll
                                                 : DescriptorKind::device};
}

void store_file_use(wire::Ticks start, const wire::FileUse& use, std::size_t length) {
  if (length > 0)
    store_note(wire::FileUse::type, start, &use, static_cast<std::uint32_t>(offsetof(wire::FileUse, path) + length));
}

[[gnu::noinline]] void store_file_run() {
  const FileRun run = file_run;
  file_run.duration = 0;
  file_run.was_stored = true;
  if (run.duration == 0 || generations[run.descriptor % known_count] != run.generation) return;
  const OwnWork work;
  wire::FileUse use{run.duration, run.bytes, static_cast<std::uint64_t>(run.function), {}};
  store_file_use(run.start, use, read_name(run.descriptor, use.path, sizeof use.path));
}

void end_file_run() {
  if (file_run.was_stored || file_run.duration >= ticks_in(least_file_use_ns)) store_file_run();
  file_run = {};
}

}  // namespace

wire::Waitable describe_descriptor(int descriptor, wire::Ticks time) {
  if (descriptor < 0) return {};
  const unsigned place = static_cast<unsigned>(descriptor) % known_count;
  const auto high_bits = static_cast<std::uint8_t>(descriptor / known_count);
  const auto period = static_cast<std::uint16_t>(time / (ticks_in(remembered_ns) + 1));
  auto known = __builtin_bit_cast(KnownDescriptor, known_descriptors[place].load(std::memory_order_relaxed));
  if (known.kind == DescriptorKind::none || known.high_bits != high_bits || known.period != period) {
    known = look_at(descriptor);
    known.high_bits = high_bits, known.period = period;
    known_descriptors[place].store(__builtin_bit_cast(std::uint64_t, known), std::memory_order_relaxed);
  }
  return {known.inode, descriptor, known.kind, 0, generations[place].load(std::memory_order_relaxed)};
}

void forget_descriptor(int descriptor) {
  if (descriptor < 0) return;
  if (descriptor == file_run.descriptor) end_file_run();
  known_descriptors[descriptor % known_count].store(0, std::memory_order_relaxed);
  generations[descriptor % known_count].fetch_add(1, std::memory_order_relaxed);
}

void note_socket_pair(const int* descriptors, wire::Ticks time) {
  store_note(time, wire::SocketPair{{look_at(descriptors[0]).inode, look_at(descriptors[1]).inode}});
}

void count_file_use(wire::FunctionId function, wire::Waitable file, wire::Ticks start, wire::Ticks end,
                    std::int64_t bytes) {
  FileRun& run = file_run;
  // A run that went on for long could not be placed in a frame.
  if (run.descriptor != file.number || run.generation != file.generation || run.function != function ||
      start - run.start > ticks_in(remembered_ns / 4)) {
    end_file_run();
    run = {start, 0, 0, function, file.number, file.generation};
  }
  if (run.duration == 0) run.start = start, run.bytes = 0;
  run.duration += end - start;
  run.bytes = bytes < 0 ? bytes : run.bytes + bytes;
  if (run.duration >= ticks_in(file_use_ns)) store_file_run();
}

void note_path_use(wire::FunctionId function, const char* path, wire::Ticks start, wire::Ticks end) {
  if (end - start < ticks_in(least_file_use_ns) || !are_readable(to_word(path), 1)) return;
  wire::FileUse use{end - start, -1, static_cast<std::uint64_t>(function), {}};
  copy_text(use.path, path);
  store_file_use(start, use, length_until(use.path));
}

}  // namespace frametap::recorder
