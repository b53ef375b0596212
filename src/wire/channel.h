// How a new process finds the shared memory: one environment variable.
//
//   FRAMETAP_CHANNEL=TOKEN,SOCKET,USER,INODE,FALLBACK
//
// The process connects to the abstract Unix socket SOCKET, sends TOKEN and receives the memory's descriptor. If that
// fails, as it does in another network namespace, it opens the path FALLBACK. Where a file-size limit kept the
// collector from making a memory file, FALLBACK is instead the number of a System V segment.
//
// Once the collector has ended, anybody can take its socket's name, its pid or its segment's number. So the process
// checks that they belong to USER, and that the memory file has the number INODE.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstring>

namespace frametap::wire {

inline constexpr char channel_variable[] = "FRAMETAP_CHANNEL";
/// The value that leaves a child out on purpose.
inline constexpr char no_channel[] = "off";
inline constexpr char recorder_file_name[] = "libframetap-recorder.so";
inline constexpr char vulkan_layer_name[] = "VK_LAYER_FRAMETAP_recorder";

/// The one message of the handover: a byte, with a descriptor attached.
struct DescriptorMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
  msghdr header{nullptr, 0, &data, 1, control, sizeof control, 0};

  void attach(int descriptor) {
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    __builtin_memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  }

  /// The descriptor that was received, or -1.
  [[nodiscard]] int attached() const {
    int descriptor = -1;
    const cmsghdr* rights = CMSG_FIRSTHDR(&header);
    if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
      __builtin_memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
    }
    return descriptor;
  }
};

struct AbstractAddress {
  sockaddr_un address{AF_UNIX, {}};
  socklen_t size = offsetof(sockaddr_un, sun_path) + 1;

  AbstractAddress(const char* name, std::size_t length) {
    for (std::size_t i = 0; i < length && i + 1 < sizeof address.sun_path; ++i, ++size) {
      address.sun_path[i + 1] = name[i];
    }
  }
};

}  // namespace frametap::wire
