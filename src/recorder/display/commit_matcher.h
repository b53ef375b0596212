// Finds which frame of one Wayland surface each answer of the compositor is about.
//
// A feedback request is about the surface's next commit. Most drivers commit inside the present, so the request before
// it is about that frame. NVIDIA's, without explicit sync, commits from another thread once the GPU is done, which may
// be after the next request. That shows when two requests get the same answer. From then on there is also a request
// after each present, so that no commit goes without one, and the commits are counted.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace frametap::recorder {

struct FeedbackAnswer {
  std::uint64_t surface = 0;
  /// The place of the request among the presents: 2N - 1 just before that of frame N, and 2N just after.
  std::int64_t place = 0;
  std::uint64_t shown = 0;  ///< On the compositor's clock. 0 if the commit was discarded.
  std::uint32_t refresh = 0;
};

class CommitMatcher {
 public:
  [[nodiscard]] bool commits_late() const { return commits_late_; }

  /// `answers` are in the order of their requests. Calls `report(frame, answer)`, with null for a discarded frame.
  template <class Report>
  void match(std::span<const FeedbackAnswer> answers, Report report) {
    for (std::size_t first = 0, last = 0; first < answers.size(); first = ++last) {
      const FeedbackAnswer& answer = answers[first];
      // A commit comes after its own present has begun, and before the next has returned.
      const std::int64_t latest = answer.place / 2 + 1;
      if (answer.shown == 0) {
        if (!commits_late_) report(latest, nullptr);
        has_discarded_ = commits_late_;
        continue;
      }
      while (last + 1 < answers.size() && answers[last + 1].shown == answer.shown) ++last;
      const std::int64_t earliest = answers[last].place / 2;
      const bool is_repeat = answer.shown == last_shown_;
      commits_late_ = commits_late_ || answers[last].place != answer.place || (is_repeat && latest != last_frame_);
      if (is_repeat) continue;

      const std::int64_t frame = commits_late_ ? std::min(std::max(last_frame_ + 1, earliest), latest) : latest;
      while (has_discarded_ && ++last_frame_ < frame) report(last_frame_, nullptr);
      report(frame, &answer);
      last_frame_ = frame;
      last_shown_ = answer.shown;
      has_discarded_ = false;
    }
  }

 private:
  bool commits_late_ = false;
  bool has_discarded_ = false;  ///< Since the last frame that was shown.
  std::int64_t last_frame_ = 0;
  std::uint64_t last_shown_ = 0;
};

}  // namespace frametap::recorder
