#include "compare/zone_digest.h"

#include <array>

#include <map>
#include <numeric>
#include <ranges>
#include "analysis/calls/self_time.h"
#include "base/error.h"
#include "base/text.h"
#include "compare/batches.h"
#include "compare/whole_app.h"
#include "compare/zone_names.h"
#include "model/capture.h"

namespace frametap::inline compare {
namespace {

constexpr auto api_kinds = std::views::iota(static_cast<std::size_t>(ZoneKind::opengl), std::size(zone_kinds)) |
                           std::views::transform([](std::size_t number) { return static_cast<ZoneKind>(number); });

bool nests(Category category) { return category.role == Role::range || is_gpu_range(category); }

ZoneDigest zone_named(const Name& name) {
  ZoneDigest zone{.name = valid_utf8(trim(printed_name(name)))};
  std::tie(zone.file, zone.line) = file_and_line(name);
  // What frametap exports keeps its API in place of a file.
  for (const ZoneKind kind : api_kinds) {
    if (zone.line == 0 && zone.file == name_of(kind)) zone.kind = kind;
  }
  if (is_on_gpu(name.category)) zone.kind = ZoneKind::gpu;
  return zone;
}

class ZoneFold {
 public:
  ZoneFold(const CaptureReader& reader, const Selection& selection)
      : reader_(reader),
        names_(reader.capture().names),
        selection_(selection),
        batches_(reader.capture(), selection),
        whole_(names_.size()),
        own_(names_.size()) {}

  void add_to(Digest& digest, bool self) {
    add_spans();
    add_self_times();
    for_each_gpu_work(reader_, [this](const GpuWork& work, Nanoseconds own) {
      if (!selection_.keeps(work.thread) || !selection_.keeps(work.issued)) return;
      batches_.add(work.issued, {}, work.busy, whole_[work.name]);
      batches_.add(work.issued, {}, own, own_[work.name]);
    });
    for (const NameId id : names_.ids()) {
      const Category category = names_[id].category;
      if (whole_[id].count == 0 || !is_named_span(category) || category == category::nvtx_mark || !selection_.keeps(id))
        continue;
      const Tally& tally = self && nests(category) ? own_[id] : whole_[id];
      ZoneDigest& zone = digest.zones.emplace_back(zone_named(names_[id]));
      zone.calls = whole_[id].count;
      zone.time = Batches::time_of(tally);
      zone.standard_error = batches_.doubt_of(tally);
      zone.own = Batches::time_of(nests(category) || category == category::os ? own_[id] : whole_[id]);
    }
    add_call_counts(reader_.capture(), batches_, whole_, digest);
    add_draws(ZoneKind::shader, &GpuDraws::shader, digest);
    add_draws(ZoneKind::target, &GpuDraws::target, digest);
  }

 private:
  /// A call is a stretch of draws with one shader and one target. A target's size is no part of its name, so that it
  /// is still matched after it has been resized.
  void add_draws(ZoneKind kind, NameId GpuDraws::*name, Digest& digest) {
    std::map<NameId, Tally> tallies;
    for_each_row<GpuDraws>(reader_, [&](const GpuDraws& row) {
      if (row.*name != no_name && selection_.keeps(row) && selection_.keeps(row.*name))
        batches_.add(row.issued, {}, row.busy, tallies[row.*name]);
    });
    for (const auto& [id, tally] : tallies) {
      digest.zones.push_back({.name = valid_utf8(trim(names_[id].text)),
                              .kind = kind,
                              .calls = tally.count,
                              .time = Batches::time_of(tally),
                              .standard_error = batches_.doubt_of(tally),
                              .own = Batches::time_of(tally)});
    }
  }

  void add_spans() {
    ById<ThreadId, bool> presents(reader_.capture().threads.size());
    if (const std::optional<StreamId> id = selection_.main_stream()) {
      for (const ThreadId thread : reader_.capture().streams[*id].presents.threads()) presents[thread] = true;
    }
    const BatchSource next = selection_.apply(reader_.spans());
    for (SpanBatch batch; next(batch);) {
      for (std::size_t row = 0; row < batch.size(); ++row) {
        const NameId name = batch.names[row];
        batches_.add(batch.starts[row], batch.durations[row], batch.durations[row], whole_[name]);
        if (names_[name].category == category::os && batch.inside[row] == no_name && presents[batch.thread])
          batches_.add(batch.starts[row], batch.durations[row], batch.durations[row], own_[name]);
      }
    }
  }

  void add_self_times() {
    for (const ApiInfo& each : apis) {
      const Category category = ranges_of(each.api);
      if (!has_any(reader_.capture(), category)) continue;
      for_each_self_time(reader_, selection_, category, [this](const Span& span, Nanoseconds self) {
        batches_.add(span.start, span.duration, self, own_[span.name]);
      });
    }
  }

  const CaptureReader& reader_;
  const ById<NameId, Name>& names_;
  const Selection& selection_;
  Batches batches_;
  ById<NameId, Tally> whole_;
  ById<NameId, Tally> own_;
};

void add_reported_zones(const Capture& capture, const Selection& selection, const DigestOptions& options,
                        Digest& digest) {
  const Reported& reported = capture.reported;
  const std::string marker = options.frame_marker.name.empty() ? kit_frame_zone : options.frame_marker.name;
  double frames = 0;
  digest.zones.reserve(reported.zones.size());
  for (const NameId id : reported.zones.ids()) {
    const auto& [time, calls] = reported.zones[id];
    const auto count = static_cast<double>(calls.count.value_or(0));
    if (capture.names[id].text == marker) frames += count;
    if (count == 0 || !selection.keeps(id)) continue;
    ZoneDigest& zone = digest.zones.emplace_back(zone_named(capture.names[id]));
    zone.calls = count;
    zone.own = zone.time = {static_cast<double>(time.count()), static_cast<double>(time.count())};
    // No list of values between these extremes has a larger deviation.
    std::optional<double> deviation = calls.deviation;
    if (!deviation && calls.min && calls.max)
      deviation = std::sqrt(std::max(0.0, (*calls.max - calls.mean) * (calls.mean - *calls.min)));
    zone.standard_error = error_from_deviation(calls.mean, deviation, count);
  }
  frames /= static_cast<double>(std::max<std::int64_t>(options.frame_marker.every, 1));
  if (frames > 0) digest.frames = digest.timed_frames = frames;
  if (frames == 0 && options.frame_marker.is_given() && !reported.zones.empty())
    fail("{} has no zone named '{}' to count its frames by.", capture.path, marker);
}

}  // namespace

void add_zones(const CaptureReader& reader, const Selection& selection, const DigestOptions& options, Digest& digest) {
  const Capture& capture = reader.capture();
  const bool can_nest = capture.has_events && capture.run.provenance.has_threads;
  capture.has_events ? ZoneFold(reader, selection).add_to(digest, options.self && can_nest)
                     : add_reported_zones(capture, selection, options, digest);
  normalise_names(digest.zones);
  digest.has_self_times = capture.reported.has_self_times || (options.self && can_nest);
  digest.has_own_times = can_nest || digest.has_self_times;
  if (options.self && !digest.has_self_times && !digest.zones.empty())
    digest.warnings.push_back(fmt::format(
        "self times cannot be worked out from {}, so its times are taken as they are. Export it with --self.",
        capture.path));

  for (const ZoneDigest& zone : digest.zones) digest.kinds.insert(zone.kind);
  if (!capture.has_events || capture.run.provenance.is_zone_table) return;
  digest.kinds.insert(ZoneKind::zone);
  if (capture.run.timing_of(main_api(capture)).level != GpuTiming::Level::none) digest.kinds.insert(ZoneKind::gpu);
  for (const ZoneKind kind : api_kinds) {
    if (capture.has_traced(name_of(kind))) digest.kinds.insert(kind);
  }
}

}  // namespace frametap::inline compare
