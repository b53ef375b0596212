// A capture that is all in memory.
#pragma once

#include <utility>
#include "model/spans.h"

namespace frametap::inline model {

class HeldCapture final : public CaptureReader {
 public:
  HeldCapture() = default;
  /// For a file that has figures and no events.
  HeldCapture(const std::string& path, const Provenance& provenance) {
    held.path = path;
    held.has_events = false;
    held.run.provenance = provenance;
    held.run.version = provenance.tool;
  }

  [[nodiscard]] const Capture& capture() const override { return held; }
  [[nodiscard]] BatchSource spans() const override {
    return [this, next = std::size_t{0}](SpanBatch& batch) mutable {
      return next < batches.size() && (batch = batches[next++], true);
    };
  }
  bool read_rows(std::size_t block, AllTables::AnyRows wanted) const override {
    return std::visit(
        [&]<class Row>(std::vector<Row>* rows) {
          constexpr std::size_t rows_a_block = 8192;
          const auto& all = std::get<std::vector<Row>>(tables_);
          const std::size_t first = std::min(block * rows_a_block, all.size());
          rows->assign(all.data() + first, all.data() + std::min(first + rows_a_block, all.size()));
          return !rows->empty();
        },
        wanted);
  }

  template <class Row>
  void add(const Row& row) {
    std::get<std::vector<Row>>(tables_).push_back(row);
  }

  /// A stream, and the thread that stands for its process.
  StreamId add_stream(const std::string& name, const std::string& program, std::int64_t pid) {
    held.threads.add({ProcessId{static_cast<std::uint32_t>(held.threads.size())}, pid, pid, program, program});
    return held.streams.add({{.name = name, .has_gaps = true}});
  }

  /// It ends at `end`, unless it would then begin before the last frame has ended.
  void add_frame(StreamId id, Nanoseconds time, std::optional<Nanoseconds> end = std::nullopt) {
    Presents& presents = held.streams[id].presents;
    const Nanoseconds reached = presents.empty() ? Nanoseconds{} : presents.back().end;
    const Nanoseconds start = std::max(reached, end.value_or(Nanoseconds{}) - time);
    presents.push_back({ThreadId{index_of(id)}, start, start + time});
    held.progress.end = std::max(held.progress.end, start + time);
  }

  Capture held;
  std::vector<SpanBatch> batches;  ///< In order of their earliest start.

 private:
  AllTables::Each<std::vector> tables_;
};

}  // namespace frametap::inline model
