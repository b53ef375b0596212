#include "analysis/calls/durations.h"

#include <algorithm>
#include <array>

#include "analysis/calls/rank_search.h"

namespace frametap::inline analysis {
namespace {

constexpr std::size_t first_list_size = 64;
constexpr std::size_t largest_table = 65536;

}  // namespace

DurationFold::DurationFold(std::size_t name_count, std::size_t budget) : names_(name_count), budget_(budget) {}

void DurationFold::add(const SpanBatch& batch) {
  const NameId* names = batch.names.data();
  const Nanoseconds* durations = batch.durations.data();
  for (std::size_t row = 0, count = batch.size(); row < count; ++row) {
    Durations& name = names_[names[row]];
    const auto value = static_cast<std::uint64_t>(durations[row].count());
    if (value < name.occurrences.size()) [[likely]] {
      ++name.occurrences[value];
    } else {
      add_long(name, durations[row]);
    }
  }
}

bool DurationFold::spend(std::size_t cells) {
  if (spent_ + cells > budget_) return false;
  spent_ += cells;
  return true;
}

void DurationFold::add_long(Durations& durations, Nanoseconds duration) {
  if (durations.unlisted.count() == 0 && durations.listed.size() == durations.listed.capacity()) make_room(durations);
  if (static_cast<std::uint64_t>(duration.count()) < durations.occurrences.size()) {
    ++durations.occurrences[static_cast<std::size_t>(duration.count())];
  } else if (durations.listed.size() < durations.listed.capacity()) {
    durations.listed.push_back(duration);
  } else {
    durations.unlisted.add(duration);
  }
}

/// For a full list: moves most of it into a larger table, or else enlarges it, or else gives it up.
void DurationFold::make_room(Durations& durations) {
  std::vector<Nanoseconds>& listed = durations.listed;
  const std::size_t table_size = std::min(largest_table, 4 * listed.size());
  const auto fits = [table_size](Nanoseconds d) { return static_cast<std::uint64_t>(d.count()) < table_size; };
  if (table_size > durations.occurrences.size() &&
      2 * static_cast<std::size_t>(std::count_if(listed.begin(), listed.end(), fits)) >= listed.size() &&
      spend(table_size - durations.occurrences.size())) {
    durations.occurrences.reserve(table_size);
    durations.occurrences.resize(table_size);
    for (const Nanoseconds duration : listed) {
      if (fits(duration)) ++durations.occurrences[static_cast<std::size_t>(duration.count())];
    }
    std::erase_if(listed, fits);
    return;
  }
  const std::size_t more = std::max(first_list_size, listed.size());
  if (spend(more)) {
    listed.reserve(listed.size() + more);
    return;
  }
  for (const Nanoseconds duration : listed) durations.unlisted.add(duration);
  spent_ -= listed.capacity();
  listed = std::vector<Nanoseconds>();
}

ById<NameId, DurationStats> DurationFold::finish(const std::function<BatchSource()>& again) && {
  ById<NameId, DurationStats> stats(names_.size());
  std::vector<RankSearch> searches;
  for (const NameId name : names_.ids()) {
    Durations durations = std::move(names_[name]);
    Moments& moments = stats[name].moments = durations.unlisted;
    for (const Nanoseconds duration : durations.listed) moments.add(duration);
    for (std::size_t value = 0; value < durations.occurrences.size(); ++value) {
      if (durations.occurrences[value] != 0) moments.add(Nanoseconds(value), durations.occurrences[value]);
    }
    if (moments.count() == 0) continue;

    // The median is the mean of the values at these two ranks, which are one rank if the count is odd.
    Fraction& median = stats[name].median = {0, 2};
    for (std::uint64_t rank : std::array{(moments.count() - 1) / 2, moments.count() / 2}) {
      std::size_t value = 0;
      for (; value < durations.occurrences.size() && rank >= durations.occurrences[value]; ++value) {
        rank -= durations.occurrences[value];
      }
      if (value < durations.occurrences.size()) {
        median.numerator += static_cast<std::int64_t>(value);
      } else if (durations.unlisted.count() == 0) {
        const auto middle = durations.listed.begin() + static_cast<std::ptrdiff_t>(rank);
        std::nth_element(durations.listed.begin(), middle, durations.listed.end());
        median.numerator += middle->count();
      } else {
        searches.push_back({name, rank, durations.unlisted.min(), durations.unlisted.max()});
      }
    }
  }
  narrow_to_one_value(searches, names_.size(), budget_ / 2, again);
  for (const RankSearch& search : searches) stats[search.name].median.numerator += search.low.count();
  return stats;
}

}  // namespace frametap::inline analysis
