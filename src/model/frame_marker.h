// What the user has said about the frames of a stored file.
#pragma once

#include <cstdint>
#include <string>

namespace frametap::inline model {

struct FrameMarker {
  std::string name;        ///< Of --frame-marker. Empty if it was not given.
  std::int64_t every = 0;  ///< Of --frame-marker-every. 0 if it was not given.

  [[nodiscard]] bool is_given() const { return !name.empty() || every != 0; }
};

}  // namespace frametap::inline model
