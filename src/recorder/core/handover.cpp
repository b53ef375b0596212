#include "recorder/core/handover.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "recorder/core/strings.h"
#include "recorder/core/system_call.h"
#include "wire/channel.h"

namespace frametap::recorder {
namespace {

struct Routes {
  const char* socket_name = nullptr;  ///< Ends with a comma.
  const char* fallback = nullptr;     ///< Null if the channel is malformed.

  explicit Routes(const char* channel) {
    if (length_until(channel, ',') != wire::token_length || channel[wire::token_length] != ',') return;
    socket_name = channel + wire::token_length + 1;
    const char* end = socket_name + length_until(socket_name, ',');
    if (*end == ',') fallback = end + 1;
  }
};

long receive_descriptor(const char* token, const char* socket_name) {
  const long socket = system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (socket < 0) return -1;
  const timeval patience{2, 0};
  system_call(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  system_call(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const wire::AbstractAddress collector(socket_name, length_until(socket_name, ','));
  wire::DescriptorMessage message;
  const bool received = system_call(SYS_connect, socket, &collector.address, collector.size) == 0 &&
                        system_call(SYS_sendto, socket, token, wire::token_length, MSG_NOSIGNAL, nullptr, 0) > 0 &&
                        system_call(SYS_recvmsg, socket, &message.header, MSG_CMSG_CLOEXEC) > 0;
  system_call(SYS_close, socket);
  return received ? message.attached() : -1;
}

// Process and segment numbers are reused, so what a fallback names may be anything.
void* map_and_close(long descriptor) {
  if (descriptor < 0) return nullptr;
  void* memory = nullptr;
  struct stat file {};
  if (system_call(SYS_fstat, descriptor, &file) == 0 && file.st_size == wire::shared_memory_bytes) {
    memory = to_address(system_call(SYS_mmap, nullptr, file.st_size, PROT_NONE, MAP_SHARED, descriptor, 0));
  }
  system_call(SYS_close, descriptor);
  return memory;
}

void* map_segment(const char* number) {
  long id = 0;
  for (; *number >= '0' && *number <= '9'; ++number) id = id * 10 + (*number - '0');
  shmid_ds segment{};
  if (system_call(SYS_shmctl, id, IPC_STAT, &segment) != 0 || segment.shm_segsz != wire::shared_memory_bytes) {
    return nullptr;
  }
  void* memory = to_address(system_call(SYS_shmat, id, nullptr, 0));
  if (memory != nullptr) system_call(SYS_mprotect, memory, wire::shared_memory_bytes, PROT_NONE);
  return memory;
}

bool is_the_recording(const wire::Header& header, const char* token) {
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
  const long descriptor = receive_descriptor(channel, routes.socket_name);
  return descriptor >= 0 && system_call(SYS_close, descriptor) == 0;
}

wire::Header* map_shared_memory(const char* channel) {
  const auto [socket_name, fallback] = Routes(channel);
  if (fallback == nullptr) return nullptr;
  void* memory = *fallback == '/' ? map_and_close(receive_descriptor(channel, socket_name)) : map_segment(fallback);
  if (memory == nullptr && *fallback == '/') {
    memory = map_and_close(system_call(SYS_openat, AT_FDCWD, fallback, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  }
  if (memory == nullptr) return nullptr;

  auto* header = static_cast<wire::Header*>(memory);
  if (system_call(SYS_mprotect, memory, wire::header_bytes, PROT_READ | PROT_WRITE) != 0 ||
      !is_the_recording(*header, channel)) {
    system_call(SYS_munmap, memory, wire::shared_memory_bytes);
    return nullptr;
  }
  system_call(SYS_madvise, memory, wire::shared_memory_bytes, MADV_DONTDUMP);
  return header;
}

}  // namespace frametap::recorder
