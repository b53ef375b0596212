// Sorts any number of values in a fixed amount of memory. Those that do not fit go to a scratch file in sorted runs.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#include "base/error.h"
#include "base/scratch.h"

namespace frametap::inline base {

/// Values of which neither is `Before` the other keep their order.
template <class T, class Before>
class ExternalSorter {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit ExternalSorter(std::size_t bytes = 8 << 20) : room_(std::max<std::size_t>(bytes / sizeof(T), 1)) {}

  void add(const T& value) {
    if (held_.size() == room_) spill();
    if (held_.size() == held_.capacity()) held_.reserve(std::min(room_, 4 * held_.size() + 64));
    held_.push_back(value);
  }

  /// The values in order, and then null. Each lasts until the next call. Nothing is added after the first call.
  const T* next() {
    if (!is_merging_) {
      begin_merge();
    } else if (current_ != nullptr && ++current_->at == current_->values.size() && !refill(*current_)) {
      current_ = nullptr;
    }
    if (!waiting_.empty() && (current_ == nullptr || is_later(current_, waiting_.front()))) change_run();
    return current_ != nullptr ? &current_->values[current_->at] : nullptr;
  }

 private:
  struct Run {
    std::uint64_t first_unread = 0;
    std::uint64_t end = 0;
    std::vector<T> values;
    std::size_t at = 0;
  };

  static bool is_later(const Run* a, const Run* b) {
    return a > b ? !Before()(a->values[a->at], b->values[b->at]) : Before()(b->values[b->at], a->values[a->at]);
  }

  /// Events come nearly in order, so it first tries to move the few that do not.
  void sort_held() {
    std::size_t moves_left = 8 * held_.size();
    for (auto value = held_.begin(); value != held_.end(); ++value) {
      if (value == held_.begin() || !Before()(*value, value[-1])) continue;
      const T late = *value;
      auto place = value;
      for (; place != held_.begin() && Before()(late, place[-1]); --place) *place = place[-1];
      *place = late;
      const auto moves = static_cast<std::size_t>(value - place);
      if (moves > moves_left) return std::stable_sort(held_.begin(), held_.end(), Before());
      moves_left -= moves;
    }
  }

  void spill() {
    sort_held();
    if (!file_.is_open()) file_ = scratch_file();
    if (const int error =
            write_all(file_, {reinterpret_cast<const std::uint8_t*>(held_.data()), held_.size() * sizeof(T)}))
      fail_for_scratch(describe_errno(error));
    const std::uint64_t first = runs_.empty() ? 0 : runs_.back().end;
    runs_.push_back({first, first + held_.size()});
    held_.clear();
  }

  bool refill(Run& run) {
    const std::size_t share = std::clamp<std::size_t>(room_ / runs_.size(), 16, 4096);
    run.values.resize(std::min<std::uint64_t>(share, run.end - run.first_unread));
    run.at = 0;
    if (run.values.empty()) return run.values.shrink_to_fit(), false;
    if (!read_at(file_, run.first_unread * sizeof(T),
                 {reinterpret_cast<std::uint8_t*>(run.values.data()), run.values.size() * sizeof(T)}))
      fail_for_scratch(describe_errno(errno));
    run.first_unread += run.values.size();
    return true;
  }

  void begin_merge() {
    is_merging_ = true;
    sort_held();
    if (!held_.empty()) runs_.push_back({.values = std::move(held_)});
    for (Run& run : runs_) {
      if (!run.values.empty() || refill(run)) waiting_.push_back(&run);
    }
    std::make_heap(waiting_.begin(), waiting_.end(), is_later);
  }

  void change_run() {
    std::pop_heap(waiting_.begin(), waiting_.end(), is_later);
    std::swap(current_, waiting_.back());
    if (waiting_.back() == nullptr) return waiting_.pop_back();
    std::push_heap(waiting_.begin(), waiting_.end(), is_later);
  }

  std::size_t room_;
  std::vector<T> held_;
  Descriptor file_;
  std::vector<Run> runs_;
  bool is_merging_ = false;
  Run* current_ = nullptr;
  std::vector<Run*> waiting_;  ///< A heap, with the run that comes next in front.
};

/// Orders values by a member.
template <auto Member>
struct ByMember {
  template <class T>
  bool operator()(const T& a, const T& b) const {
    return a.*Member < b.*Member;
  }
};

}  // namespace frametap::inline base
