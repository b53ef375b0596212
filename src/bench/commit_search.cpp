#include "bench/commit_search.h"

#include <set>

namespace frametap::inline bench {

std::vector<std::string> find_first_slow(
    const std::vector<std::string>& commits,
    const std::function<Speed(const std::string& commit, const std::vector<std::string>& open)>& judge) {
  std::ptrdiff_t fast = -1, slow = std::ssize(commits) - 1;
  std::set<std::ptrdiff_t> unknown;
  for (;;) {
    // The middle of the longest stretch that has not been tried, since a broken build mostly lasts for a few commits.
    std::ptrdiff_t from = fast, longest = 1, next = -1;
    for (std::ptrdiff_t at = fast + 1; at <= slow; ++at) {
      if (at != slow && !unknown.contains(at)) continue;
      if (at - from > longest) longest = at - from, next = from + longest / 2;
      from = at;
    }
    if (next < 0) return {commits.begin() + fast + 1, commits.begin() + slow + 1};
    const Speed speed = judge(commits[static_cast<std::size_t>(next)],
                              {commits.begin() + std::max<std::ptrdiff_t>(fast, 0), commits.begin() + slow + 1});
    if (speed == Speed::fast) fast = next;
    if (speed == Speed::slow) slow = next;
    if (speed == Speed::unknown) unknown.insert(next);
  }
}

}  // namespace frametap::inline bench
