#include "analysis/calls/rank_search.h"

#include <algorithm>

namespace frametap::inline analysis {
namespace {

class Buckets {
 public:
  Buckets(RankSearch& search, std::size_t most)
      : search_(&search), span_(static_cast<std::uint64_t>((search.high - search.low).count())) {
    while (span_ >> shift_ >= most) ++shift_;
    counts_.resize((span_ >> shift_) + 1);
  }

  void add(Nanoseconds duration) {
    const auto offset = static_cast<std::uint64_t>((duration - search_->low).count());
    if (offset <= span_) ++counts_[offset >> shift_];
  }

  void narrow() {
    std::size_t bucket = 0;
    for (; bucket + 1 < counts_.size() && search_->rank >= counts_[bucket]; ++bucket) search_->rank -= counts_[bucket];
    search_->low += Nanoseconds(bucket << shift_);
    search_->high = std::min(search_->high, search_->low + Nanoseconds((std::int64_t{1} << shift_) - 1));
  }

 private:
  RankSearch* search_;
  std::uint64_t span_;
  int shift_ = 0;
  std::vector<std::uint64_t> counts_;
};

}  // namespace

void narrow_to_one_value(std::vector<RankSearch>& searches, std::size_t name_count, std::size_t budget,
                         const std::function<BatchSource()>& pass) {
  const auto is_open = [](const RankSearch& search) { return search.low < search.high; };
  while (const auto open = static_cast<std::size_t>(std::count_if(searches.begin(), searches.end(), is_open))) {
    ById<NameId, std::vector<Buckets>> by_name(name_count);
    for (RankSearch& search : searches) {
      if (is_open(search)) by_name[search.name].emplace_back(search, std::max<std::size_t>(16, budget / open));
    }
    const BatchSource next = pass();
    for (SpanBatch batch; next(batch);) {
      for (std::size_t row = 0; row < batch.size(); ++row) {
        for (Buckets& buckets : by_name[batch.names[row]]) buckets.add(batch.durations[row]);
      }
    }
    for (std::vector<Buckets>& of_name : by_name) {
      for (Buckets& buckets : of_name) buckets.narrow();
    }
  }
}

}  // namespace frametap::inline analysis
