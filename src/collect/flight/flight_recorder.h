// Decides when a flight recording is saved, and how much of the run its ring must keep until then.
#pragma once

#include "collect/flight/frame_tally.h"
#include "collect/flight/saver.h"
#include "collect/sources/app_sources.h"
#include "store/block_ring.h"

namespace frametap::inline collect {

/// The sink for a flight recording's collector.
std::shared_ptr<store::BlockRing> make_ring(const FlightOptions& options);

/// It is added after the sources whose events it saves on.
class FlightRecorder final : public Source {
 public:
  FlightRecorder(Target& target, const AppSources& sources, std::shared_ptr<store::BlockRing> ring, SavedFiles files,
                 const FlightOptions& options);

  void take(const Note& note) override;
  void poll(Nanoseconds now) override;
  void flush() override;
  void see_written(bool is_last) override;

  /// As live::Server::Save.
  std::shared_future<std::string> save_now(Descriptor file);
  /// The app's first process has failed, though nobody told it to end. Its other processes may go on.
  void see_crash(const ExitStatus& exit);

  /// Once the recording has finished.
  [[nodiscard]] const FlightResult& result() const { return result_; }

 private:
  /// A file that is yet to be saved.
  struct Pending {
    std::optional<FlightSave> of_frame;  ///< The worst slow frame or hang.
    std::optional<FlightSave> other;     ///< The worst of the rest.
    std::optional<Nanoseconds> frame_end;
    Nanoseconds begin{}, end{};
    Nanoseconds latest_end{};  ///< Further events do not put it off beyond this.
    std::uint64_t frame_events = 0;
    Descriptor file;
    std::promise<std::string> answer;
    std::shared_future<std::string> result = answer.get_future();
  };

  void see_frame(StreamId id, const StreamInfo& stream, const Present& present);
  /// For an event from `begin` to `end`. The file goes on for `after`.
  Pending& add_event(FlightSave save, Nanoseconds begin, Nanoseconds end, Nanoseconds after);
  void add_hang(Nanoseconds since, Nanoseconds now);
  void save(Pending pending, bool is_last);
  [[nodiscard]] WholeRun whole_run() const;

  Target& target_;
  HangWatch& hangs_;
  ThreadStates& states_;
  const StackLog* stacks_;
  std::shared_ptr<store::BlockRing> ring_;
  FlightOptions options_;
  Nanoseconds after_;
  std::map<StreamId, FrameTally> tallies_;
  Nanoseconds last_frame_{};
  Nanoseconds states_until_ = Nanoseconds::min();  ///< They are written up to here, for the files that are due.
  std::optional<Nanoseconds> known_hang_;          ///< When it began.
  bool has_crashed_ = false;
  bool has_missed_frames_ = false;
  std::optional<Pending> pending_;
  std::deque<Pending> for_clients_;  ///< Those that go to a client's own file.
  Saver saver_;
  FlightResult result_;
};

}  // namespace frametap::inline collect
