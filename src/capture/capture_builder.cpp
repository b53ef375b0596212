#include "capture/capture_builder.h"

#include <fmt/core.h>

namespace frametap {

CaptureBuilder::CaptureBuilder(Descriptor file)
    : writer_(std::move(file)), function_names_(wire::function_count, no_name), plain_call_names_(function_names_) {}

CaptureBuilder::Track CaptureBuilder::new_track(const Thread& thread) {
  const ThreadId id{thread_count_++};
  writer_.catalog().threads[id] = thread;
  return {thread, {id}};
}

void CaptureBuilder::rename(Track& track, const std::string& name) {
  if (name == track.thread.name) return;
  track.thread.name = name;
  writer_.catalog().threads[track.pending.thread] = track.thread;
}

NameId CaptureBuilder::define(Name name) {
  const NameId id{name_count_++};
  writer_.catalog().names[id] = std::move(name);
  return id;
}

NameId CaptureBuilder::define(wire::FunctionId function) {
  const auto has = [bits = wire::function(function).traits](std::uint8_t trait) { return (bits & trait) != 0; };
  const Traits traits{has(wire::trait::present), has(wire::trait::draw), has(wire::trait::gpu_work),
                      has(wire::trait::flush_point), has(wire::trait::blocking)};
  const Category category = wire::is_graphics(function) ? Category::opengl : Category::os;
  const NameId name = define({wire::name_of(function), category, traits});
  function_names_[static_cast<std::uint32_t>(function)] = name;
  if (!traits.present) plain_call_names_[static_cast<std::uint32_t>(function)] = name;
  return name;
}

NameId CaptureBuilder::stall_name() {
  if (stall_name_ == no_name) stall_name_ = define({"waiting for frametap", Category::profiler, {}});
  return stall_name_;
}

void CaptureBuilder::add_present(Surface surface, const Track& track, Nanoseconds start, Nanoseconds end) {
  SurfaceState& state = surfaces_[surface];
  if (!state.stream) {
    state.stream = StreamId{stream_count_++};
    writer_.catalog().streams[*state.stream] = {fmt::format("{} #{}", track.thread.program, stream_count_),
                                                state.skipped + 1};
  }
  std::vector<Present>& presents = pending_presents_[*state.stream];
  presents.push_back({track.pending.thread, start, end});
  ++present_count_;
  if (presents.size() == ftap::max_rows) write_presents();
}

void CaptureBuilder::write(Track& track) {
  if (track.pending.size() == 0) return;
  // Presents first: wherever the file is cut, it then has the frames of all its calls.
  write_presents();
  span_count_ += track.pending.size();
  if (!writer_.write_spans(track.pending)) lost_count_ += track.pending.size();
  track.pending.resize(0);
}

void CaptureBuilder::write_presents() {
  for (const auto& [stream, presents] : pending_presents_) writer_.write_presents(stream, presents);
  pending_presents_.clear();
}

}  // namespace frametap
