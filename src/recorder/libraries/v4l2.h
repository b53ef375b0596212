// Records the requests to cameras and video codecs by name, and the pictures that they give.
#pragma once

#include <linux/ioctl.h>

#include "recorder/core/abi.h"
#include "recorder/libraries/bindings.h"

namespace frametap::recorder {

inline bool is_v4l2_request(Word request) { return _IOC_TYPE(static_cast<std::uint32_t>(request)) == 'V'; }

/// For any ioctl. A request that libv4l2 passes on is recorded only where the app made it.
class V4l2Request {
 public:
  explicit V4l2Request(Word request) : request_(static_cast<std::uint32_t>(request)) {
    if (is_v4l2_request(request)) begin();
  }
  void end(Word file, Word argument, Word result) {
    if (start_ != 0) store(static_cast<int>(file), argument, static_cast<int>(result));
  }

 private:
  void begin();
  void store(int file, Word argument, int result) const;

  std::uint32_t request_;
  wire::Ticks start_ = 0;
};

}  // namespace frametap::recorder
