#include "live/client.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <set>
#include <thread>

#include <filesystem>
#include "base/error.h"
#include "base/text.h"
#include "live/file_message.h"
#include "live/server.h"
#include "system/process_tree.h"
#include "wire/channel.h"

namespace frametap::live {
namespace {

/// The live sockets in the network namespace of a process, which is given by its folder in /proc.
std::set<std::string> socket_names(const std::filesystem::path& process) {
  std::set<std::string> names;
  std::ifstream sockets(process / "net/unix");
  for (std::string line; std::getline(sockets, line);) {
    if (const std::size_t at = line.find(" @frametap-"); at != std::string::npos && line.ends_with(socket_suffix))
      names.insert(line.substr(at + 2));
  }
  return names;
}

/// By frametap's pid: those of this user, and those of root, which may have been started with sudo. Root gets all.
std::map<pid_t, Descriptor> connect_to_all() {
  std::map<pid_t, Descriptor> found;
  for (const std::string& name : socket_names("/proc/self")) {
    Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const wire::AbstractAddress server(name.data(), name.size());
    ucred peer{};
    socklen_t size = sizeof peer;
    if (connect(socket.get(), reinterpret_cast<const sockaddr*>(&server.address), server.size) == 0 &&
        getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        (peer.uid == geteuid() || peer.uid == 0 || geteuid() == 0)) {
      found[peer.pid] = std::move(socket);
    }
  }
  return found;
}

/// The nearest above it, or else those below it.
std::vector<pid_t> related_to(pid_t pid, const std::map<pid_t, Descriptor>& all) {
  const std::vector<pid_t> line = ancestry(pid);
  if (line.empty()) fail("there is no process {}.", pid);
  for (const pid_t ancestor : line) {
    if (all.contains(ancestor)) return {ancestor};
  }
  std::vector<pid_t> below;
  for (const auto& [collector, socket] : all) {
    if (std::ranges::count(ancestry(collector), pid) > 0) below.push_back(collector);
  }
  return below;
}

/// Its sockets have abstract names, and each network namespace has its own of those.
std::optional<pid_t> collector_in_other_network(std::optional<pid_t> related) {
  namespace fs = std::filesystem;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const auto pid = static_cast<pid_t>(parse_integer(entry->path().filename().string()).value_or(0));
    if (pid == 0 || read_small_file(entry->path() / "comm") != "frametap") continue;
    if (related && std::ranges::count(ancestry(*related), pid) + std::ranges::count(ancestry(pid), *related) == 0)
      continue;
    const std::set<std::string> names = socket_names(entry->path());
    if (!names.empty() && !socket_names("/proc/self").contains(*names.begin())) return pid;
  }
  return std::nullopt;
}

std::map<pid_t, Descriptor> connect_to_related(std::optional<pid_t> pid) {
  std::map<pid_t, Descriptor> all = connect_to_all();
  if (pid)
    std::erase_if(all, [related = related_to(*pid, all)](const auto& entry) {
      return std::ranges::count(related, entry.first) == 0;
    });
  return all;
}

}  // namespace

Client::Client(std::optional<pid_t> pid, std::chrono::milliseconds time_to_start) {
  constexpr std::chrono::milliseconds step(20);
  std::map<pid_t, Descriptor> all = connect_to_related(pid);
  for (; all.empty() && time_to_start >= step; time_to_start -= step) {
    std::this_thread::sleep_for(step);
    all = connect_to_related(pid);
  }
  if (const std::optional<pid_t> other = all.empty() ? collector_in_other_network(pid) : std::nullopt) {
    fail(
        "frametap ({0}) is recording in another network namespace, which cannot be reached from this one. Run "
        "`nsenter --target {0} --net frametap top {0}`.",
        *other);
  }
  if (all.empty() && pid)
    fail(
        "process {} is not being profiled by this user, or its window has ended. Start it with `frametap profile -o "
        "none APP`.",
        *pid);
  if (all.empty()) fail("nothing is being profiled. Start an app with `frametap profile -o none APP`.");
  if (all.size() > 1) {
    std::vector<std::string> choices;
    for (const auto& [collector, socket] : all) {
      std::string command = read_small_file(fmt::format("/proc/{}/cmdline", collector));
      std::ranges::replace(command, '\0', ' ');
      choices.push_back(fmt::format("frametap top {}    # {}", collector, first_cells(printable(command), 90)));
    }
    fail("{} apps are being profiled. Choose one:\n{}", all.size(), join(choices, "\n"));
  }
  collector_ = all.begin()->first;
  socket_ = std::move(all.begin()->second);
}

std::optional<std::string> Client::ask(const std::string& request) { return exchange(request, {}, 5000); }

std::optional<std::string> Client::save(const Descriptor& file) {
  // A frametap that is stopped is found out by a request that it would answer at once.
  return ask(R"({"ask":"time"})") ? exchange(save_request, file, -1) : std::nullopt;
}

std::optional<std::string> Client::exchange(std::string line, const Descriptor& file, int patience_ms) {
  line += '\n';
  FileMessage message(line.data(), line.size());
  message.give_file(file);
  if (sendmsg(socket_.get(), &message.header, MSG_NOSIGNAL) < 0) return std::nullopt;
  std::string answer;
  for (std::array<char, 4096> buffer{}; !answer.ends_with('\n');) {
    pollfd waited{socket_.get(), POLLIN, 0};
    if (poll(&waited, 1, patience_ms) == 0) fail("frametap ({}) does not answer. It may be stopped.", collector_);
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (count == 0 || (count < 0 && errno != EAGAIN)) return std::nullopt;
    answer.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return answer;
}

}  // namespace frametap::live
