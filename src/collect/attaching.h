// Records a Tracy client that is running already, here or on another machine. Times count from the client's start.
#pragma once

#include "collect/recording.h"

namespace frametap::inline collect {

/// `address` is HOST, HOST:PORT or [IPV6]:PORT. Of the options, only the output, the marker and the window count.
RecordingResult attach_to_tracy(const std::string& address, const RecordingOptions& options);

}  // namespace frametap::inline collect
