// A message on a Unix socket that may carry one open file.
#pragma once

#include <sys/socket.h>

#include <cstring>

#include "base/file.h"

namespace frametap::live {

class FileMessage {
 public:
  /// It has room to receive a file.
  FileMessage(char* text, std::size_t size) : text_{text, size} {
    header.msg_iov = &text_, header.msg_iovlen = 1;
    // With any more room, the kernel would pass a second file too.
    header.msg_control = control_, header.msg_controllen = CMSG_LEN(sizeof(int));
  }
  FileMessage(const FileMessage&) = delete;
  FileMessage& operator=(const FileMessage&) = delete;

  /// To send one, if it is open.
  void give_file(const Descriptor& file) {
    const int number = file.get();
    cmsghdr* control = CMSG_FIRSTHDR(&header);
    control->cmsg_len = CMSG_LEN(sizeof number), control->cmsg_level = SOL_SOCKET, control->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(control), &number, sizeof number);
    if (!file.is_open()) header.msg_controllen = 0;
  }

  Descriptor take_file() {
    int number = -1;
    if (const cmsghdr* control = CMSG_FIRSTHDR(&header); control != nullptr && control->cmsg_type == SCM_RIGHTS)
      std::memcpy(&number, CMSG_DATA(control), sizeof number);
    return Descriptor(number);
  }

  msghdr header{};

 private:
  iovec text_;
  alignas(cmsghdr) char control_[CMSG_SPACE(sizeof(int))]{};
};

}  // namespace frametap::live
