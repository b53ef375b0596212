// The calls that end a stream's frames. They are all in memory, so they are held by column, at 12 bytes each.
#pragma once

#include <algorithm>
#include <ranges>
#include <vector>

#include "base/compact_times.h"
#include "model/ids.h"

namespace frametap::inline model {

struct Present {
  ThreadId thread{};
  Nanoseconds start{};
  Nanoseconds end{};

  bool operator==(const Present&) const = default;
};

class Presents {
 public:
  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] bool empty() const { return ends_.empty(); }
  [[nodiscard]] const std::vector<Nanoseconds>& ends() const { return ends_; }
  Present operator[](std::size_t index) const {
    return {threads_[std::min(index, threads_.size() - 1)], ends_[index] - lengths_[index], ends_[index]};
  }
  [[nodiscard]] Present front() const { return (*this)[0]; }
  [[nodiscard]] Present back() const { return (*this)[size() - 1]; }
  [[nodiscard]] auto all() const {
    return std::views::iota(std::size_t{0}, size()) |
           std::views::transform([this](std::size_t at) { return (*this)[at]; });
  }
  /// Each thread that presents is here at least once.
  [[nodiscard]] const std::vector<ThreadId>& threads() const { return threads_; }
  [[nodiscard]] std::size_t first_ending_after(Nanoseconds time) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(ends_, time) - ends_.begin());
  }

  void reserve(std::size_t count) { ends_.reserve(count), lengths_.reserve(count); }
  void push_back(const Present& present) {
    if (threads_.empty() || threads_.back() != present.thread) {
      threads_.resize(size(), threads_.empty() ? present.thread : threads_.back());
      threads_.push_back(present.thread);
    }
    ends_.push_back(present.end);
    lengths_.push_back(std::max(present.end - present.start, Nanoseconds{}));
  }
  void sort_by_end() {
    if (std::ranges::is_sorted(ends_)) return;
    std::vector<Present> sorted;
    for (const Present& present : all()) sorted.push_back(present);
    std::ranges::stable_sort(sorted, {}, &Present::end);
    *this = {};
    for (const Present& present : sorted) push_back(present);
  }

 private:
  std::vector<Nanoseconds> ends_;
  CompactTimes lengths_;
  std::vector<ThreadId> threads_;  ///< It stops at the last change of thread, so it mostly has one entry.
};

}  // namespace frametap::inline model
