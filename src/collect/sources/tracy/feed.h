// Puts one Tracy client's data into the capture, as far as it is in the window.
#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <variant>

#include "collect/target.h"

namespace frametap::inline collect {

/// All clients share these, so that a zone has one row however many processes ran it. Template instances have the same
/// name and line, and the number tells them apart.
using TracyNames = std::map<std::tuple<Category, std::string, std::string, std::uint32_t>, NameId>;

inline void list_zones(const TracyNames& all, std::vector<std::string>& texts) {
  for (const auto& [name, id] : all) {
    if (std::get<Category>(name) == category::zone) texts.push_back(std::get<1>(name));
  }
}

class TracyFeed final : public CaptureSink {
 public:
  TracyFeed(Target& target, TracyNames& shared, Thread process)
      : target_(target), shared_(shared), process_(std::move(process)) {}

  /// Before any data.
  void set_process(Thread process) { process_ = std::move(process); }
  /// Data is held while names are on their way, and for a round while the window's edges are not known.
  void end_round();
  void finish();
  /// After the process has gone, its memory no longer counts.
  void empty_pools(Nanoseconds time);
  [[nodiscard]] std::uint64_t open_zones() const { return open_zones_; }

  void warn(const Diagnostic& diagnostic) override { open_zones_ += diagnostic.count; }
  NameId define(const Name& name) override;
  void redefine(NameId id, const Name& name) override;
  ThreadId add_thread(std::int64_t tid) override;
  void name_thread(ThreadId id, std::int64_t tid, const std::string& name) override;
  QueueId add_queue() override { return target_.builder.add_queue("Tracy"); }
  void describe_queue(QueueId id, const Queue& queue) override { target_.builder.writer().define(id, queue); }
  void add_spans(SpanBatch& batch) override;
  void add_frame(const FrameSet& set, const Present& frame) override;
  void add_row(AllTables::AnyRow row) override;

 private:
  struct Frame {
    Surface surface;
    Present present;
  };
  struct Pool {
    CounterSample last;
    bool is_owed = false;  ///< That sample is from before the window, and not written yet.
  };
  using Item = std::variant<SpanBatch, Frame, GpuWork, CounterSample, Message>;

  template <class T>
  void take(T& item, std::size_t bytes);
  void release(std::size_t count);
  NameId share(const Name& name);
  void pay(Pool& pool);
  void write(SpanBatch& batch);
  void write(const Frame& frame);
  void write(GpuWork work);
  void write(CounterSample sample);
  void write(Message message);

  Target& target_;
  TracyNames& shared_;
  Thread process_;
  ById<NameId, NameId> names_;  ///< The capture's for each of the client's. no_name until it is known.
  ById<NameId, Category> categories_;
  std::size_t unknown_names_ = 0;
  std::map<std::tuple<Category, std::string, std::string>, std::uint32_t> namesakes_;
  std::map<std::string, Surface> surfaces_;
  std::int64_t markers_reached_ = 0;  ///< For --frame-marker-every.
  Nanoseconds step_start_{};
  std::map<NameId, Pool> pools_;
  std::deque<std::pair<Item, std::size_t>> held_;
  std::size_t held_bytes_ = 0;
  std::size_t held_before_ = 0;  ///< How many of them are from earlier rounds.
  std::uint64_t open_zones_ = 0;
  bool is_kit_ = false;
};

}  // namespace frametap::inline collect
