// The storage of one GL texture, buffer or renderbuffer, worked out from the calls that specify it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "memory/gl_formats.h"
#include "memory/ledger.h"
#include "wire/memory_notes.h"

namespace frametap::inline memory {

class GlStorage {
 public:
  /// Returns false if it had to guess the size of the format. A call that GL must refuse changes nothing.
  bool apply(const wire::GlObject& note);

  /// Nothing until it has storage.
  [[nodiscard]] std::optional<Holding> holding(wire::ObjectKind kind) const;

  std::string label;

 private:
  struct Image {
    TexelBlock block;
    std::int64_t width, height, depth, samples;
    std::int64_t bytes = 0;
  };

  void set(int face, int level, Image image);
  /// From the one after `level` until there are `levels`, or it is as small as it gets.
  void add_mipmaps(int face, int level, int levels);
  [[nodiscard]] const char* texture_kind() const;

  std::uint32_t target_ = 0;
  bool is_immutable_ = false;
  std::map<std::pair<int, int>, Image> images_;  ///< By face, then level.
};

}  // namespace frametap::inline memory
