#include "recorder/core/handover.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "recorder/core/recording.h"
#include "recorder/core/shared_parts.h"
#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"
#include "wire/channel.h"

namespace frametap::recorder {
namespace {

std::uint64_t number_at(const char* text) {
  std::uint64_t number = 0;
  for (; *text >= '0' && *text <= '9'; ++text) number = number * 10 + static_cast<std::uint64_t>(*text - '0');
  return number;
}

/// The fields of FRAMETAP_CHANNEL.
struct Routes {
  const char* token;
  const char* socket_name;  ///< Ends with a comma.
  const char* user;
  const char* inode;
  const char* fallback;  ///< Null if the channel is malformed.

  explicit Routes(const char* channel)
      : token(length_until(channel, ',') == wire::token_length ? channel : nullptr),
        socket_name(after(token)),
        user(after(socket_name)),
        inode(after(user)),
        fallback(after(inode)) {}

  static const char* after(const char* field) {
    const char* end = field != nullptr ? field + length_until(field, ',') : "";
    return *end == ',' ? end + 1 : nullptr;
  }

  /// In a user namespace, the collector's user has another number, or that of nobody. Root and this process's own user
  /// could do it no new harm.
  [[nodiscard]] bool trusts(uid_t owner) const {
    if (owner == number_at(user) || owner == 0 || owner == system_call(SYS_geteuid)) return true;
    constexpr uid_t nobody = 65534;
    constexpr ino_t first_user_namespace = 0xEFFFFFFD;
    struct stat own {};
    return owner == nobody && system_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/user", &own, 0) == 0 &&
           own.st_ino != first_user_namespace;
  }

  [[nodiscard]] bool is_the_memory(long descriptor) const {
    struct stat file {};
    return system_call(SYS_fstat, descriptor, &file) == 0 && S_ISREG(file.st_mode) && trusts(file.st_uid) &&
           file.st_ino == number_at(inode) && file.st_size == wire::shared_memory_bytes;
  }
};

long receive_descriptor(const Routes& routes) {
  const long socket = system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (socket < 0) return -1;
  const timeval patience{2, 0};
  system_call(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  system_call(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const wire::AbstractAddress collector(routes.socket_name, length_until(routes.socket_name, ','));
  ucred peer{};
  socklen_t peer_size = sizeof peer;
  wire::DescriptorMessage message;
  const bool received =
      system_call(SYS_connect, socket, &collector.address, collector.size) == 0 &&
      system_call(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0 && routes.trusts(peer.uid) &&
      system_call(SYS_sendto, socket, routes.token, wire::token_length, MSG_NOSIGNAL, nullptr, 0) > 0 &&
      system_call(SYS_recvmsg, socket, &message.header, MSG_CMSG_CLOEXEC) > 0;
  system_call(SYS_close, socket);
  return received ? message.attached() : -1;
}

/// Pids are reused, so the path may lead anywhere. Opening a device could set it off, so the file is looked at first.
long open_fallback(const Routes& routes) {
  const long place = system_call(SYS_openat, AT_FDCWD, routes.fallback, O_PATH | O_CLOEXEC);
  if (place < 0) return -1;
  char path[32] = "/proc/self/fd/";
  append_number(path, place);
  const long file = routes.is_the_memory(place) ? system_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
  system_call(SYS_close, place);
  return file;
}

wire::Counters* map_file(const Routes& routes) {
  long file = receive_descriptor(routes);
  if (file < 0) file = open_fallback(routes);
  if (file < 0) return nullptr;
  wire::Counters* memory = nullptr;
  if (routes.is_the_memory(file)) {
    memory = map_parts_of_file(file);
    const std::uint32_t yes = 1;
    if (memory == nullptr)
      system_call(SYS_pwrite64, file, &yes, sizeof yes, offsetof(wire::Counters, lacked_address_space));
  }
  system_call(SYS_close, file);
  return memory;
}

wire::Counters* map_segment(const Routes& routes) {
  const std::uint64_t id = number_at(routes.fallback);
  shmid_ds segment{};
  if (system_call(SYS_shmctl, id, IPC_STAT, &segment) != 0 || segment.shm_segsz != wire::shared_memory_bytes ||
      !routes.trusts(segment.shm_perm.cuid)) {
    return nullptr;
  }
  void* whole = to_address(system_call(SYS_shmat, id, nullptr, 0));
  return whole != nullptr ? keep_parts_of_segment(whole) : nullptr;
}

bool is_the_recording(const wire::Counters& header, const char* token) {
  for (std::size_t i = 0; i < wire::token_length; ++i) {
    if (header.token[i] != token[i]) return false;
  }
  return header.version == wire::layout_version && header.fingerprint == wire::function_table_fingerprint;
}

}  // namespace

bool collector_is_in_reach(const char* channel) {
  const Routes routes(channel);
  if (routes.fallback == nullptr) return false;
  if (*routes.fallback != '/' || system_call(SYS_faccessat, AT_FDCWD, routes.fallback, R_OK | W_OK) == 0) return true;
  const long descriptor = receive_descriptor(routes);
  return descriptor >= 0 && system_call(SYS_close, descriptor) == 0;
}

bool is_another_recording(const char* channel) {
  return Routes(channel).fallback != nullptr && !is_the_recording(*recording.header, channel);
}

wire::Counters* map_shared_memory(const char* channel) {
  const Routes routes(channel);
  if (routes.fallback == nullptr) return nullptr;
  wire::Counters* header = *routes.fallback == '/' ? map_file(routes) : map_segment(routes);
  if (header == nullptr || is_the_recording(*header, channel)) return header;
  unmap_parts();
  return nullptr;
}

}  // namespace frametap::recorder
