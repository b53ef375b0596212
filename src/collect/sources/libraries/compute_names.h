// Gives the capture's names to kernels, copies and kinds of memory.
#pragma once

#include <map>
#include <unordered_map>

#include "collect/capture_builder.h"
#include "wire/library_notes.h"

namespace frametap::inline collect {

class ComputeNames {
 public:
  struct Kernel {
    NameId whole = no_name, base = no_name, mangled = no_name;
  };

  explicit ComputeNames(CaptureBuilder& builder) : builder_(builder) {}

  /// The ids are hashes of the texts, so those of all processes share a table.
  void define(std::uint64_t id, std::string text);
  [[nodiscard]] std::string text_of(std::uint64_t id) const;

  Kernel kernel(Api api, std::uint64_t id);
  NameId cuda_transfer(const wire::ComputeWork& work);
  NameId memory_kind(std::uint8_t code);
  NameId named(const std::string& text, Category category);

 private:
  struct Announced {
    std::string text;
    Kernel kernel;
    Api api{};
  };

  CaptureBuilder& builder_;
  std::unordered_map<std::uint64_t, Announced> announced_;
  std::map<std::pair<Category, std::string>, NameId> names_;
  std::size_t announced_bytes_ = 0, name_bytes_ = 0;
  std::map<int, NameId> transfers_, memory_kinds_;
};

}  // namespace frametap::inline collect
