// Declares a capture's tracks and labels as they are first needed.
#pragma once

#include <map>
#include <optional>

#include "export/timeline/lanes.h"
#include "model/sensors.h"

namespace frametap::inline exports {

class Tracks {
 public:
  Tracks(const Capture& capture, TraceWriter& writer);

  LabelId label(NameId name) {
    const std::optional<LabelId> known = labels_[name];
    return known ? *known : declare_label(name);
  }
  LabelId label(const std::string& name, std::string_view category);

  Lanes& of_thread(ThreadId thread) {
    Lanes* lanes = threads_[thread];
    return lanes != nullptr ? *lanes : declare_thread(thread);
  }
  /// A further row under the thread, or under its process.
  Lanes& under_thread(ThreadId thread, const std::string& name, Track::Content content = {});
  Lanes& under_process(ThreadId thread, const std::string& name, Lanes::Nesting nesting = Lanes::Nesting::never,
                       Track::Content content = {}, QueueId queue = {});
  TrackId thread_track(ThreadId thread);
  TrackId counter(ThreadId thread, NameId id);

  /// The sensors are shown under the first process.
  std::pair<TrackId, LabelId> sensor(const SensorSample& sample);
  void finish();

 private:
  /// Viewers want both in 31 bits, and take 0 for the kernel.
  using Ids = std::pair<std::int32_t, std::int32_t>;

  LabelId declare_label(NameId id);
  Lanes& declare_thread(ThreadId thread);
  Ids ids_of(ThreadId id);
  TrackId declare(const Track& track);
  TrackId process_track(ThreadId thread);
  Lanes& row(ThreadId thread, TrackId parent, const std::string& name, Lanes::Nesting nesting, Track::Content content,
             QueueId queue = {});

  const Capture& capture_;
  TraceWriter& writer_;
  std::uint32_t track_count_ = 0;
  std::uint32_t label_count_ = 0;
  ById<NameId, std::optional<LabelId>> labels_;
  ById<ThreadId, Lanes*> threads_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int32_t> made_up_ids_;
  std::map<std::int32_t, std::int64_t> owners_of_tids_;
  std::map<std::int64_t, std::string> programs_;
  std::map<Ids, TrackId> tasks_;  ///< A process has the thread id 0.
  std::map<std::pair<NameId, NameId>, std::pair<TrackId, LabelId>> sensors_;
  std::map<std::pair<TrackId, std::string>, Lanes> rows_;
  std::map<std::pair<std::int64_t, NameId>, TrackId> counters_;
};

}  // namespace frametap::inline exports
