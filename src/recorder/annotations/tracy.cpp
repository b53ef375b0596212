// Notices the app's own Tracy client, and keeps a short-lived process until the collector has its zones.
//
// A client that nobody has connected to by the time it shuts down throws its data away. TRACY_NO_EXIT would prevent
// that, but would hang the app whenever frametap could not connect. The waits here are bounded.
#include "recorder/annotations/tracy.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <cstdlib>
#include <initializer_list>

#include "recorder/core/own_work.h"
#include "recorder/core/process_end.h"
#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/loader/tail_jump.h"
#include "recorder/os/os_call.h"

extern "C" int at_thread_exit(void (*function)(void*), void* argument, void* in_module) asm("__cxa_thread_atexit_impl");

namespace frametap::recorder {
namespace {

using TracyEvent = wire::TracyClient::Event;

constexpr double time_to_connect_ns = 2e9;
constexpr double time_to_drain_ns = 5e9;
constexpr std::uint32_t most_clients = 8;

/// A process has several if several of its libraries link Tracy statically.
struct TracyClients {
  std::atomic<long> pid;  ///< A forked child has none of its parent's.
  std::atomic<std::uint32_t> started;
  std::atomic<std::uint32_t> listening;
  std::atomic<std::uint32_t> tickets[most_clients];
  std::atomic<bool> has_given_up;
};
constinit TracyClients tracy_clients{};

bool tracing_tracy() { return recording_is_on() && recording.settings.trace_tracy != 0; }

bool has_clients() {
  const long pid = tracy_clients.pid.load(std::memory_order_relaxed);
  return pid != 0 && tracing_tracy() && pid == system_call(SYS_getpid);
}

bool all_have_reached(wire::TracyStage stage) {
  for (const std::atomic<std::uint32_t>& ticket : tracy_clients.tickets) {
    if (ticket != 0 && !recording.header->tracy.has_reached(ticket, stage)) return false;
  }
  return tracy_clients.listening >= tracy_clients.started;
}

void wait_for_stage(wire::TracyStage stage, double patience_ns) {
  const wire::Ticks deadline = now() + ticks_in(patience_ns);
  while (!tracy_clients.has_given_up && !all_have_reached(stage) && collector_is_listening()) {
    const timespec nap{0, 500'000};
    system_call(SYS_nanosleep, &nap, nullptr);
    if (now() > deadline) tracy_clients.has_given_up = true;
  }
}

void wait_for_connection() {
  if (has_clients()) wait_for_stage(wire::TracyStage::connected, time_to_connect_ns);
}

void wait_until_drained() {
  if (!has_clients()) return;
  wait_for_connection();
  store_note(now(), wire::TracyClient{TracyEvent::ending});
  wait_for_stage(wire::TracyStage::drained, time_to_drain_ns);
}

void adopt_process() {
  const long pid = system_call(SYS_getpid);
  if (tracy_clients.pid.exchange(pid) != pid) std::at_quick_exit(wait_until_drained);
}

/// From inside the client's constructor. Its destructor is registered after this, and would run before a function given
/// to atexit here. Those for the thread's exit run before both.
void note_client_started() {
  adopt_process();
  ++tracy_clients.started;
  store_note(now(), wire::TracyClient{TracyEvent::started});
  at_thread_exit([](void*) { wait_for_connection(); }, nullptr, &tracy_clients);
}

void note_client_listening(int socket) {
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  if (system_call(SYS_getsockname, socket, &address, &size) != 0) return;
  if (address.sin6_family != AF_INET && address.sin6_family != AF_INET6) return;
  // Linux sets this option also on a socket that is bound to an IPv6 address.
  int needs_ipv6 = 0;
  size = sizeof needs_ipv6;
  system_call(SYS_getsockopt, socket, IPPROTO_IPV6, IPV6_V6ONLY, &needs_ipv6, &size);
  struct stat network {};
  system_call(SYS_newfstatat, AT_FDCWD, "/proc/thread-self/ns/net", &network, 0);

  adopt_process();
  const std::uint32_t ticket = ++recording.header->tracy.last_ticket;
  tracy_clients.tickets[tracy_clients.listening % most_clients] = ticket;
  ++tracy_clients.listening;
  store_note(now(), wire::TracyClient{TracyEvent::listening, ticket, ntohs(address.sin6_port),
                                      needs_ipv6 != 0 ? 1U : 0U, network.st_ino});
  // For a process that another thread ends.
  std::atexit(wait_for_connection);
}

bool is_tracys_thread() {
  char name[16] = "";
  system_call(SYS_prctl, PR_GET_NAME, name);
  return compare(name, "Tracy Profiler") == 0;
}

}  // namespace

FRAMETAP_EXPORT Word frametap_listen(Word socket, Word backlog) asm("listen");
Word frametap_listen(Word socket, Word backlog) {
  static constinit NextSymbol next{"listen"};
  const Word result = os_call(wire::listen_id, next, socket, backlog);
  if (static_cast<int>(result) == 0 && tracing_tracy() && is_tracys_thread())
    note_client_listening(static_cast<int>(socket));
  return result;
}

/// If the app closes descriptors that it does not know, the client would try this one for ever and hang the exit.
FRAMETAP_EXPORT Word frametap_recv(Word socket, Word buffer, Word size, Word flags) asm("recv");
Word frametap_recv(Word socket, Word buffer, Word size, Word flags) {
  static constinit NextSymbol next{"recv"};
  const Word result = os_call<OsUse::read>(wire::recv_id, next, socket, buffer, size, flags);
  const bool has_lost_socket = static_cast<long>(result) < 0 && (errno == EBADF || errno == ENOTSOCK);
  return has_lost_socket && has_clients() && is_tracys_thread() ? 0 : result;
}

bool has_tracy_client() { return has_clients(); }

void note_own_name(const char* name) {
  for (const char* tracys : {"Tracy Profiler", "Tracy DXT1", "Tracy Symbol Wo", "Tracy Sampling"}) {
    if (compare(name, tracys) == 0 && has_clients()) OwnWork::claim_thread();
  }
}

FRAMETAP_TAIL_JUMP(getenv) {
  static constinit NextSymbol next{"getenv"};
  const auto* name = reinterpret_cast<const char*>(arguments[0]);
  if (name != nullptr && compare(name, "TRACY_NO_EXIT") == 0 && tracing_tracy()) note_client_started();
  return {next.address()};
}

FRAMETAP_TAIL_JUMP(_exit) {
  static constinit NextSymbol next{"_exit"};
  note_process_end();
  wait_until_drained();
  return {next.address()};
}

/// The parent leaves by an _exit that is inside the C library.
FRAMETAP_TAIL_JUMP(daemon) {
  static constinit NextSymbol next{"daemon"};
  wait_until_drained();
  return {next.address()};
}

FRAMETAP_TAIL_JUMP(_Exit) {
  static constinit NextSymbol next{"_Exit"};
  note_process_end();
  wait_until_drained();
  return {next.address()};
}

}  // namespace frametap::recorder
