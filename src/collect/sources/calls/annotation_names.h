// Gives the capture's names to the places of the recorders' table of annotations.
#pragma once

#include <map>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "collect/target.h"

namespace frametap::inline collect {

class AnnotationNames {
 public:
  AnnotationNames(Target& target, const wire::AnnotationNames& shared) : target_(target), shared_(shared) {}

  /// no_name for a place that holds none, which only damage gives.
  NameId at(std::uint32_t place) {
    return place < known_.size() && known_[place] != no_name ? known_[place] : read(place);
  }

  /// It has a name even if its place is damaged.
  NameId of_call(wire::FunctionId function) {
    const NameId name = at(wire::place_of_name(function));
    return name != no_name ? name : at(static_cast<std::uint32_t>(wire::annotation_of(wire::library_of(function))));
  }
  /// For a name that has been asked for.
  [[nodiscard]] bool gives_gpu_work(NameId call) const { return launchers_.contains(call); }
  /// By place, those that have been asked for, and no_name for the rest.
  [[nodiscard]] std::span<const NameId> known() const { return known_; }

  [[nodiscard]] bool is_counter(std::uint32_t place) { return at(place) != no_name && counters_.contains(at(place)); }
  /// The name in a place, or nothing.
  std::string text_at(std::uint32_t place);
  /// Of the ranges so far, for suggestions.
  [[nodiscard]] std::vector<std::string> texts() const;

 private:
  NameId read(std::uint32_t place);

  Target& target_;
  const wire::AnnotationNames& shared_;
  std::vector<NameId> known_;
  std::set<NameId> counters_, launchers_;
  /// A name may have several places, such as one for each process.
  std::map<std::tuple<Category, std::string, std::string>, NameId> by_text_;
};

}  // namespace frametap::inline collect
