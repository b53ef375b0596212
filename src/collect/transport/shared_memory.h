// The collector's end of the shared memory. It has no name, so nothing is left behind however frametap ends.
#pragma once

#include <string>

#include "base/file.h"
#include "wire/shared_memory.h"

namespace frametap::inline collect {

class SharedMemory {
 public:
  explicit SharedMemory(const wire::Settings& settings);
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  [[nodiscard]] wire::Header& header() const { return *header_; }
  /// Maps its part of the memory if need be. Throws Error.
  wire::Chunk& chunk(wire::ChunkLink link);
  [[nodiscard]] const Descriptor& descriptor() const { return file_; }
  [[nodiscard]] const std::string& token() const { return token_; }
  /// The FALLBACK of wire/channel.h.
  [[nodiscard]] const std::string& fallback() const { return fallback_; }

 private:
  void* map_file();
  void* map_segment();

  Descriptor file_;
  wire::Header* header_ = nullptr;
  std::array<char*, wire::parts.size()> chunk_parts_{};
  std::string token_;
  std::string fallback_;
};

std::string random_hex(std::size_t length);

}  // namespace frametap::inline collect
