#include "page/thinned_rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace frametap::inline page {

std::size_t ThinnedRows::rank_at(Nanoseconds time) const {
  std::size_t& at = last_stretch_;
  if ((at > 0 && time < stretches_[at - 1].end) || (at < stretches_.size() && time >= stretches_[at].end))
    at = static_cast<std::size_t>(std::ranges::upper_bound(stretches_, time, {}, &Stretch::end) - stretches_.begin());
  return at < stretches_.size() && time >= stretches_[at].begin ? stretches_[at].rank : SIZE_MAX;
}

bool ThinnedRows::merge(Kind kind, Event& kept, const Event& next) const {
  if (slice_bits_ == 0 || (kept.start.count() ^ next.start.count()) >> slice_bits_ != 0 ||
      rank_at(kept.start) < ranks_kept_ || rank_at(next.start) < ranks_kept_)
    return false;
  const bool is_better = kind == Kind::values ? next.amount > kept.amount : next.duration > kept.duration;
  const Event other = is_better ? std::exchange(kept, next) : next;
  kept.others += other.others + 1;
  if (kind == Kind::slices || kind == Kind::samples)
    kept.amount += other.amount + static_cast<double>(other.duration.count());
  return true;
}

void ThinnedRows::add(std::size_t row, const Event& event) {
  ++added_;
  auto& [kind, events] = rows_[row];
  if (!events.empty() && merge(kind, events.back(), event)) return;
  events.push_back(event);
  if (++kept_ > most_) thin_to(most_ * 3 / 4);
}

void ThinnedRows::limit_detail(std::size_t most) {
  std::vector<std::size_t> counts(ranks_kept_);
  for (const Row& row : rows_) {
    for (const Event& event : row.events) {
      if (const std::size_t rank = rank_at(event.start); rank < ranks_kept_) ++counts[rank];
    }
  }
  std::size_t total = 0;
  for (ranks_kept_ = 0; ranks_kept_ < counts.size() && (total += counts[ranks_kept_]) <= most;) ++ranks_kept_;
}

int ThinnedRows::fewest_slice_bits(std::size_t most) const {
  // By how many low bits of their starts must be ignored, the events that would join the one before.
  std::array<std::size_t, 65> joining{};
  for (const Row& row : rows_) {
    for (std::size_t at = 1; at < row.events.size(); ++at) {
      const Nanoseconds before = row.events[at - 1].start, start = row.events[at].start;
      if (rank_at(before) >= ranks_kept_ && rank_at(start) >= ranks_kept_)
        ++joining[std::bit_width(static_cast<std::uint64_t>(before.count() ^ start.count()))];
    }
  }
  int bits = 0;
  for (std::size_t left = kept_ - joining[0]; bits < 60 && (left > most || bits < std::max(slice_bits_, 1));)
    left -= joining[++bits];
  return bits;
}

void ThinnedRows::thin_to(std::size_t most) {
  for (Row& row : rows_) {
    if (!std::ranges::is_sorted(row.events, {}, &Event::start)) std::ranges::stable_sort(row.events, {}, &Event::start);
  }
  if (kept_ <= most) return;
  limit_detail(most * 3 / 4);
  slice_bits_ = fewest_slice_bits(most);
  kept_ = 0;
  for (auto& [kind, events] : rows_) {
    std::size_t count = 0;
    for (const Event& event : events) {
      if (count == 0 || !merge(kind, events[count - 1], event)) events[count++] = event;
    }
    events.resize(count);
    events.shrink_to_fit();
    kept_ += count;
  }
}

std::vector<ThinnedRows::Stretch> ThinnedRows::whole_stretches() const {
  std::vector<Stretch> whole = stretches_;
  std::erase_if(whole, [this](const Stretch& stretch) { return stretch.rank >= ranks_kept_; });
  return whole;
}

}  // namespace frametap::inline page
