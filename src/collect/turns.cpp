#include "collect/turns.h"

#include <sys/socket.h>

namespace frametap::inline collect {
namespace {

/// An app that is behind, or in a long frame, keeps its turn for at most so many slices.
constexpr int most_slices_in_a_turn = 10;
constexpr std::size_t most_slices_kept = 1000;

}  // namespace

std::int64_t Turns::frames() const {
  std::int64_t most = 0;
  for (const auto& [process, its] : collector_.target().builder.frames_so_far()) most = std::max(most, its.count);
  return most;
}

/// Such a frame may be waiting for the clock, and a stop would let that wait pass for free.
bool Turns::is_in_long_frame(Nanoseconds now) const {
  const auto& all = collector_.target().builder.frames_so_far();
  const auto most = std::ranges::max_element(all, {}, [](const auto& each) { return each.second.count; });
  if (most == all.end() || most->second.count < 2) return false;
  const CaptureBuilder::FramesSoFar& its = most->second;
  return now - its.present.end > (its.present.end - its.first_end) / (its.count - 1) * 3 / 2;
}

void Turns::wait_for_turn() {
  for (;;) {
    std::array<pollfd, 2> awaited{{{options_.link, POLLIN, 0}, {signals_.descriptor().get(), POLLIN, 0}}};
    poll(awaited.data(), awaited.size(), -1);
    supervisor_.update(collector_.target().now());
    if (awaited[0].revents == 0 && !supervisor_.is_interrupted()) continue;
    is_alone_ = recv(options_.link, &others_frames_, sizeof others_frames_, MSG_DONTWAIT) <= 0;
    return;
  }
}

void Turns::update() {
  Target& target = collector_.target();
  const Nanoseconds now = target.now();
  const bool is_done = now >= target.window.end() || supervisor_.is_over() || supervisor_.is_interrupted();
  if (is_done) shutdown(options_.link, SHUT_WR);
  if (is_alone_ || (!is_done && now < target.window.begin())) return;
  if (!is_done && turn_start_ &&
      now - *turn_start_ < slice_ * (frames() < others_frames_ || is_in_long_frame(now) ? most_slices_in_a_turn : 1))
    return;

  if (!turn_start_) brake_.prepare();
  // Each signal wakes threads that may take frametap's CPU, so the clock is read before it.
  target.scale.stand_still(sample_clocks(target.settings.clock));
  brake_.apply();
  collector_.do_round();
  if (const std::int64_t count = frames(); !is_done && (turn_start_ || !options_.goes_first))
    send(options_.link, &count, sizeof count, MSG_NOSIGNAL);
  do {
    is_alone_ = supervisor_.is_interrupted();
    if (!is_alone_) wait_for_turn();
  } while (is_done && !is_alone_);

  turn_start_ = target.now();
  if (target.run.slices.size() < most_slices_kept) target.run.slices.push_back(*turn_start_);
  // Slices of one length could keep step with the frames.
  slice_ = options_.slice / 2 + Nanoseconds(random_() % options_.slice.count());
  // An app that is still loading may be counting its CPUs.
  brake_.release(!is_done && (frames() > 0 || !target.run.device.empty()),
                 [&target] { target.scale.go_on(sample_clocks(target.settings.clock)); });
}

}  // namespace frametap::inline collect
