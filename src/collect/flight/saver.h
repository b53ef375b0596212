// Writes a flight recording's files, one at a time, on a thread that gives way to the app and to the collector.
#pragma once

#include <deque>
#include <future>

#include "collect/flight/saved_files.h"
#include "collect/sources/stacks/code_to_name.h"
#include "store/excerpt.h"
#include "store/snapshot.h"

namespace frametap::inline collect {

struct SaveJob {
  store::Snapshot::Contents contents;  ///< Its run says why it is saved.
  store::Cut cut;
  CodeToName code;
  std::optional<Nanoseconds> frame_end;  ///< As FlightOptions::explain takes it.
  Descriptor file;                   ///< A client's own. If it is not open, the save goes to the next numbered file.
  std::promise<std::string> answer;  ///< For the clients of the live socket.
};

class Saver {
 public:
  Saver(SavedFiles files, FlightOptions options) : files_(std::move(files)), options_(std::move(options)) {}

  /// Each job holds on to the blocks of its time, so only a few may wait.
  [[nodiscard]] bool has_room() const { return waiting_.size() < 2; }
  void add(SaveJob job) { waiting_.push_back(std::move(job)), update(); }
  /// Starts the next job if the last is done.
  void update();
  /// Waits for all jobs.
  FlightResult finish();

 private:
  void work(SaveJob job);
  /// Returns the path, which is empty for a client's own file. Throws Error or std::system_error.
  std::string save(SaveJob& job);
  void tell_of(const std::string& path, const SaveJob& job, const FlightSave& save);

  // Only the running job touches these.
  SavedFiles files_;
  FlightOptions options_;
  FlightResult result_;
  bool has_told_of_limit_ = false;
  int last_error_ = 0;

  std::deque<SaveJob> waiting_;
  std::future<void> running_;
};

}  // namespace frametap::inline collect
