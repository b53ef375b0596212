// Rows of events that stay within a count, however many are added.
//
// Past the count, all detail is kept only in the most important stretches of time. Elsewhere each row keeps one event
// for each slice of time, which stands for the others in it.
#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"

namespace frametap::inline page {

class ThinnedRows {
 public:
  /// Says which event is kept, and what its `amount` is.
  enum class Kind {
    slices,    ///< The longest. The amount is the time of the others.
    numbered,  ///< The longest. The amount is its frame's number.
    samples,   ///< The first. The amount is the weight of all.
    values,    ///< The highest. The amount is its value.
  };
  struct Event {
    Nanoseconds start;
    Nanoseconds duration;
    double amount;
    std::uint32_t label;
    std::uint32_t others = 0;  ///< How many more it stands for.
  };
  struct Row {
    Kind kind;
    std::vector<Event> events;
  };
  struct Stretch {
    Nanoseconds begin, end;
    std::size_t rank;  ///< The lowest is the most important.
  };

  /// The stretches are in order, and do not overlap.
  ThinnedRows(std::vector<Stretch> stretches, std::size_t most)
      : stretches_(std::move(stretches)), most_(most), ranks_kept_(stretches_.size()) {}

  std::size_t add_row(Kind kind) { return rows_.push_back({kind}), rows_.size() - 1; }
  void add(std::size_t row, const Event& event);
  /// It also sorts each row by start. There may be more left if that is one for each row.
  void thin_to(std::size_t most);

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] std::size_t kept() const { return kept_; }
  [[nodiscard]] std::uint64_t added() const { return added_; }
  /// 0 if nothing has been thinned.
  [[nodiscard]] Nanoseconds slice() const { return Nanoseconds(slice_bits_ > 0 ? std::int64_t{1} << slice_bits_ : 0); }
  /// Those that still have all their detail.
  [[nodiscard]] std::vector<Stretch> whole_stretches() const;

 private:
  /// SIZE_MAX for a time in none.
  [[nodiscard]] std::size_t rank_at(Nanoseconds time) const;
  /// Returns false if the two have to stay apart.
  bool merge(Kind kind, Event& kept, const Event& next) const;
  void limit_detail(std::size_t most);
  [[nodiscard]] int fewest_slice_bits(std::size_t most) const;

  std::vector<Stretch> stretches_;
  std::size_t most_;
  std::size_t ranks_kept_;
  int slice_bits_ = 0;
  std::vector<Row> rows_;
  std::size_t kept_ = 0;
  std::uint64_t added_ = 0;
  mutable std::size_t last_stretch_ = 0;  ///< The first that ends after the time that was last asked about.
};

}  // namespace frametap::inline page
