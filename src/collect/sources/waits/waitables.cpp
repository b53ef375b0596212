#include "collect/sources/waits/waitables.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "stacks/address_space.h"
#include "system/scheduler.h"
#include "system/socket_peers.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;
using wire::Waitable;

constexpr std::uint64_t in_file = std::uint64_t{1} << 63;

/// What is known of objects is only a cache, and an app may make any number of them.
template <class Map>
Map& with_room(Map& cache, std::size_t most = 20'000) {
  if (cache.size() > most) cache.clear();
  return cache;
}

std::string link_of(std::int64_t pid, int descriptor) {
  std::error_code unknown;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", pid, descriptor), unknown);
}

/// Linux tells it since 5.2.
std::optional<std::int64_t> eventfd_id(std::int64_t pid, int descriptor) {
  static const RE2 line(R"(eventfd-id: *(\d+))");
  std::int64_t id = 0;
  return RE2::PartialMatch(read_small_file(fmt::format("/proc/{}/fdinfo/{}", pid, descriptor)), line, &id)
             ? std::optional(id)
             : std::nullopt;
}

/// By the data that each gives with its events. Their kinds are still to be found.
std::map<std::uint64_t, Waitable> watched_by_epoll(std::int64_t pid, int descriptor) {
  static const RE2 entry(R"(^tfd: *(\d+) .*data: *(\w+))");
  std::map<std::uint64_t, Waitable> watched;
  std::ifstream file(fmt::format("/proc/{}/fdinfo/{}", pid, descriptor));
  for (std::string line; std::getline(file, line);) {
    std::int32_t number = 0;
    std::uint64_t data = 0;
    if (!RE2::PartialMatch(line, entry, &number, RE2::Hex(&data))) continue;
    // Descriptors that share their data cannot be told apart.
    if (const auto [known, is_new] = watched.try_emplace(data, Waitable{0, number}); !is_new) known->second.number = -1;
  }
  return watched;
}

Waitable look_at_descriptor(std::int64_t pid, int descriptor) {
  using enum Waitable::Kind;
  struct stat status {};
  if (stat(fmt::format("/proc/{}/fd/{}", pid, descriptor).c_str(), &status) != 0) return {0, descriptor};
  const std::string link = link_of(pid, descriptor);
  return {static_cast<std::uint32_t>(status.st_ino), descriptor,
          S_ISFIFO(status.st_mode)         ? pipe
          : S_ISSOCK(status.st_mode)       ? socket
          : link == "anon_inode:[eventfd]" ? eventfd
          : link == "anon_inode:[timerfd]" ? timerfd
          // What is behind an epoll inside another is not known.
          : link == "anon_inode:[eventpoll]" ? none
                                             : device};
}

}  // namespace

template <class T, class Has, class Read>
void Waitables::refresh(Reading<T>& reading, Has has, Read read) {
  const Nanoseconds age = target_.now() - reading.time;
  if ((has() && age < 1s) || age < reading.cost * 20) return;
  const Nanoseconds cpu_time = own_cpu_time();
  // What was read before stands once the process has ended.
  if (T value = read(); !value.empty()) reading.value = std::move(value);
  reading.time = target_.now();
  reading.cost = own_cpu_time() - cpu_time;
}

const MappedRange* Waitables::range_at(const Thread& thread, std::uint64_t address) {
  auto& ranges = processes_[thread.process].ranges;
  const auto find = [&]() -> const MappedRange* {
    const auto range = std::ranges::upper_bound(ranges.value, address, {}, &MappedRange::end);
    return range != ranges.value.end() && range->begin <= address ? &*range : nullptr;
  };
  refresh(ranges, find, [&] { return read_mapped_ranges(thread.pid).value_or(std::vector<MappedRange>()); });
  return find();
}

std::string Waitables::variable_at(const Thread& thread, std::uint64_t address) {
  const MappedRange* range = range_at(thread, address);
  if (range == nullptr || range->permissions[3] != 'p') return "";
  const MappedRange* const first = processes_[thread.process].ranges.value.data();
  // Variables that start as zero follow the last range of their file, in one that has no file.
  if (range->inode == 0 && range != first && range[-1].end == range->begin) --range;
  if (range->inode == 0) return "";
  while (range != first && range[-1].inode == range->inode) --range;
  const auto [entry, is_new] = with_room(variables_, 64).try_emplace({range->path, range->inode});
  if (auto file = is_new ? stacks::open_mapped_file(thread.pid, range->path, range->inode) : std::nullopt)
    entry->second.emplace(std::move(*file));
  return entry->second ? entry->second->name_at(address - range->begin) : "";
}

/// An app that makes an object for each job would use up the capture's names, so later ones lose their numbers.
NameId Waitables::numbered_name(const char* noun, const std::string& number) {
  constexpr std::size_t most_numbered = 2000;
  const std::string text = fmt::format("{} {}", noun, number);
  if (const auto known = numbered_.find(text); known != numbered_.end()) return known->second;
  return numbered_.size() < most_numbered ? numbered_[text] = target_.builder.object_name(text)
                                          : target_.builder.object_name(noun);
}

std::pair<NameId, bool> Waitables::name_in_memory(const Thread& thread, Waitable object) {
  auto& names = with_room(processes_[thread.process].names);
  const auto [entry, is_new] = names.try_emplace({object.id, object.kind});
  if (!is_new) return entry->second;
  constexpr const char* nouns[] = {"", "mutex", "rwlock", "condition variable", "semaphore", "futex", "barrier"};
  const char* noun = nouns[static_cast<std::size_t>(object.kind)];
  const std::string variable = variable_at(thread, object.id);
  if (variable.starts_with("_PyRuntime+") && object.kind == Waitable::Kind::condition)
    return entry->second = {target_.builder.object_name("Python's GIL"), true};
  return entry->second = {numbered_name(noun, variable.empty() ? fmt::format("{:#x}", object.id) : variable), false};
}

NameId Waitables::name_of_descriptor(const Thread& thread, Waitable object) {
  if (object.kind == Waitable::Kind::pipe) return numbered_name("pipe", std::to_string(object.id));
  if (object.kind == Waitable::Kind::eventfd) return numbered_name("eventfd", std::to_string(object.number));
  if (object.kind == Waitable::Kind::timerfd) return numbered_name("timerfd", std::to_string(object.number));
  if (object.kind == Waitable::Kind::socket) {
    constexpr int most_tries = 3;
    const auto entry = with_room(sockets_).try_emplace(object.id).first;
    const auto is_sought = [&] { return entry->second.peer == 0 && entry->second.tries < most_tries; };
    if (const auto peer = is_sought() ? peer_of_socket(static_cast<std::uint32_t>(object.id)) : std::nullopt)
      entry->second = {peer->inode, peer->address};
    // A connection has no peer until it is accepted, so the first waits on it ask again.
    if (is_sought()) {
      auto& tcp = processes_[thread.process].tcp;
      const Nanoseconds before = tcp.time;
      refresh(
          tcp, [&] { return tcp.value.contains(object.id) && tcp.value[object.id] != 0; },
          [&] { return tcp_peers(thread.pid); });
      entry->second.tries += tcp.time != before ? 1 : 0;
      if (const auto found = tcp.value.find(object.id); found != tcp.value.end()) entry->second.peer = found->second;
    }
    return numbered_name("socket", entry->second.address.empty() ? std::to_string(object.id) : entry->second.address);
  }
  const auto [entry, is_new] =
      with_room(processes_[thread.process].devices).try_emplace({object.number, object.generation}, no_name);
  if (const std::string link = is_new ? link_of(thread.pid, object.number) : ""; !link.empty())
    entry->second = target_.builder.object_name(link);
  return entry->second;
}

WaitKey Waitables::key_of(const Thread& thread, Waitable object) {
  WaitKey key{index_of(thread.process) + std::uint64_t{1}, object.id, object.kind, object.has(Waitable::for_room)};
  if (object.is_in_memory() && object.has(Waitable::shared)) {
    const MappedRange* range = range_at(thread, object.id);
    if (range != nullptr && range->permissions[3] == 's')
      return {in_file | range->inode, object.id - range->begin + range->offset, object.kind};
  } else if (object.kind == Waitable::Kind::eventfd) {
    const auto [entry, is_new] =
        with_room(processes_[thread.process].eventfds).try_emplace({object.number, object.generation});
    if (is_new) entry->second = eventfd_id(thread.pid, object.number);
    key.id = static_cast<std::uint64_t>(entry->second.value_or(object.number));
    if (entry->second) key.space = 0;
  } else if (object.is_descriptor()) {
    key.space = 0;
  }
  return key;
}

Waitables::Awaited Waitables::describe(const Thread& thread, Waitable object, std::uint64_t data) {
  if (object.kind == Waitable::Kind::epoll) {
    auto& watched = with_room(processes_[thread.process].epolls, 1000)[{object.number, object.generation}];
    refresh(
        watched, [&] { return watched.value.contains(data); },
        [&] { return watched_by_epoll(thread.pid, object.number); });
    const auto entry = watched.value.find(data);
    if (entry == watched.value.end()) return {};
    if (entry->second.kind == Waitable::Kind::none) {
      entry->second = look_at_descriptor(thread.pid, entry->second.number);
      // Its generation is not known here, so what was cached for an earlier descriptor must go.
      entry->second.generation = UINT16_MAX;
      if (entry->second.kind == Waitable::Kind::eventfd)
        processes_[thread.process].eventfds.erase({entry->second.number, UINT16_MAX});
    }
    const std::uint8_t flags = object.flags;
    object = entry->second;
    object.flags = flags;
  }
  Awaited awaited{key_of(thread, object)};
  if (object.is_in_memory()) std::tie(awaited.name, awaited.is_gil) = name_in_memory(thread, object);
  if (object.is_descriptor()) awaited.name = name_of_descriptor(thread, object);
  return awaited;
}

WaitKey Waitables::wakers_of(WaitKey key) const {
  if (key.kind != Waitable::Kind::socket) return key;
  const auto socket = sockets_.find(key.id);
  key.id = socket != sockets_.end() ? socket->second.peer : 0;
  return key;
}

void Waitables::add_socket_pair(std::uint64_t first, std::uint64_t second) {
  with_room(sockets_)[first] = {second};
  sockets_[second] = {first};
}

}  // namespace frametap::inline collect
