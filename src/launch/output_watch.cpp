#include "launch/output_watch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <vector>

#include "base/error.h"
#include "launch/inheritance.h"
#include "wire/clock.h"

namespace frametap::inline launch {
namespace {

struct Relay {
  Descriptor from;
  Descriptor to;
  CueFinder::Stream stream;
};

/// Both return the end to read and the end to write.
std::pair<Descriptor, Descriptor> open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    fail("cannot make a pipe to watch the app's output: {}.", describe_errno(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::pair<Descriptor, Descriptor> open_terminal_for(int original) {
  Descriptor ours(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  const char* path = ours.is_open() && unlockpt(ours.get()) == 0 ? ptsname(ours.get()) : nullptr;
  Descriptor theirs(path != nullptr ? open(path, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1);
  termios modes{};
  if (!theirs.is_open() || tcgetattr(theirs.get(), &modes) != 0)
    fail("watching the app's output needs a pseudo-terminal: {}. Check that /dev/pts is mounted.",
         describe_errno(errno));
  // The bytes pass unchanged.
  cfmakeraw(&modes);
  tcsetattr(theirs.get(), TCSANOW, &modes);
  winsize size{24, 80};
  ioctl(original, TIOCGWINSZ, &size);
  ioctl(theirs.get(), TIOCSWINSZ, &size);
  return {std::move(ours), std::move(theirs)};
}

bool have_one_destination() {
  struct stat output {};
  struct stat errors {};
  return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 && output.st_dev == errors.st_dev &&
         output.st_ino == errors.st_ino;
}

/// False once nobody reads any more.
bool pass_on(const Descriptor& to, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(to.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EAGAIN) return errno != EPIPE;
    pollfd writable{to.get(), POLLOUT, 0};
    count < 0 ? void(poll(&writable, 1, -1)) : bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

void relay_to_end(std::vector<Relay> relays, const CueOptions& options, const Descriptor& news) {
  std::array<char, 65536> buffer{};
  Nanoseconds time{};
  CueFinder finder(options, [&](Cue cue, std::string_view name) {
    OutputWatch::Sighting sighting{cue, time, {}};
    name.copy(sighting.name, sizeof sighting.name);
    pass_on(news, {reinterpret_cast<const char*>(&sighting), sizeof sighting});
  });
  while (!relays.empty()) {
    std::vector<pollfd> descriptors;
    descriptors.reserve(relays.size());
    for (const Relay& relay : relays) descriptors.push_back({relay.from.get(), POLLIN, 0});
    poll(descriptors.data(), descriptors.size(), -1);
    time = Nanoseconds(static_cast<std::int64_t>(wire::read_monotonic()));
    for (std::size_t i = relays.size(); i-- > 0;) {
      if (descriptors[i].revents == 0) continue;
      const ssize_t count = read(relays[i].from.get(), buffer.data(), buffer.size());
      const std::string_view piece(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
      finder.scan(relays[i].stream, piece);
      if (piece.empty() || !pass_on(relays[i].to, piece)) relays.erase(relays.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
}

}  // namespace

OutputWatch::OutputWatch(const CueOptions& options) {
  std::vector<Relay> relays;
  const auto add = [&](int original, std::pair<Descriptor, Descriptor> ends) {
    relays.push_back({std::move(ends.first), Descriptor(fcntl(original, F_DUPFD_CLOEXEC, 0)), {}});
    return std::move(ends.second);
  };
  for_output_ = add(STDOUT_FILENO, open_terminal_for(STDOUT_FILENO));
  if (!have_one_destination())
    for_errors_ = add(STDERR_FILENO, isatty(STDERR_FILENO) != 0 ? open_terminal_for(STDERR_FILENO) : open_pipe());
  auto [reading, writing] = open_pipe();
  const pid_t pid = fork();
  if (pid < 0) fail("cannot start a process to watch the app's output: {}.", describe_errno(errno));
  if (pid == 0) {
    let_go();
    let_go_of_inherited_descriptors();
    close(STDERR_FILENO);
    relay_to_end(std::move(relays), options, writing);
    _exit(0);
  }
  news_ = std::move(reading);
  fcntl(news_.get(), F_SETFL, O_NONBLOCK);
}

void OutputWatch::redirect() const {
  dup2(for_output_.get(), STDOUT_FILENO);
  dup2((for_errors_.is_open() ? for_errors_ : for_output_).get(), STDERR_FILENO);
}

void OutputWatch::let_go() {
  for_output_ = Descriptor();
  for_errors_ = Descriptor();
}

std::optional<OutputWatch::Sighting> OutputWatch::take_sighting() {
  Sighting sighting{};
  return read(news_.get(), &sighting, sizeof sighting) == sizeof sighting ? std::optional(sighting) : std::nullopt;
}

void OutputWatch::finish(bool has_app_ended) {
  pollfd end{news_.get(), 0, 0};
  // Bounded, since a stranger may have been handed the app's output. The copying goes on regardless.
  poll(&end, 1, has_app_ended ? 10'000 : 100);
}

}  // namespace frametap::inline launch
