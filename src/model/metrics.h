// The figures by which runs are compared. Each has one name, whatever measured it.
#pragma once

#include <string_view>

namespace frametap::inline model {

struct MetricId {
  /// More of a rate is faster. A `frame_time` is measured in the frames, so it is as noisy as they are.
  /// A `count` is of work in a frame. A `figure` is the app's own, and whether more of it is better is not known.
  enum class Kind { frame_time, other_time, rate, memory, count, energy, figure };

  const char* name = "";
  const char* unit = "ms";
  Kind kind = Kind::frame_time;
  bool is_measured_by_frametap = true;

  [[nodiscard]] constexpr bool is_rate() const { return kind == Kind::rate; }
  [[nodiscard]] constexpr bool is_memory() const { return kind == Kind::memory; }
  /// It grows and shrinks, but is not slower or faster.
  [[nodiscard]] constexpr bool is_amount() const { return kind >= Kind::memory; }
  constexpr bool operator==(const MetricId& other) const { return std::string_view(name) == other.name; }
};

namespace metric {
using Kind = MetricId::Kind;
inline constexpr MetricId frame_time{"Frame time"}, min_frame_time{"Min frame time"},
    median_frame_time{"Median frame time"}, p95_frame_time{"P95 frame time"}, p99_frame_time{"P99 frame time"},
    max_frame_time{"Max frame time"}, cpu_time{"CPU time"}, gpu_time{"GPU time"}, min_gpu_time{"Min GPU time"},
    max_gpu_time{"Max GPU time"}, fps{"FPS", "fps", Kind::rate}, low_fps{"1% low FPS", "fps", Kind::rate},
    gpu_memory{"GPU memory", "MiB", Kind::memory}, resident_memory{"Resident memory", "MiB", Kind::memory},
    physics_time{"Physics time", "ms", Kind::frame_time, false},
    physics_step_time{"Physics step time", "ms", Kind::frame_time, false},
    render_time{"Render time", "ms", Kind::frame_time, false}, runtime{"Runtime", "ms", Kind::frame_time, false},
    loading_time{"Loading time", "ms", Kind::other_time, false},
    real_time_factor{"Real time factor", "", Kind::rate, false};

inline constexpr MetricId process_cpu_time{"Process CPU time"}, calls{"Calls", "per frame", Kind::count},
    draws{"Draws", "per frame", Kind::count}, uploaded_bytes{"Uploaded bytes", "per frame", Kind::count},
    instructions{"Instructions", "per frame", Kind::count}, energy{"Energy", "mJ", Kind::energy};
/// These get the rest of their names from the app.
inline constexpr MetricId stream_frame_time{"Frame time of "}, counter{"", "counter", Kind::figure},
    printed{"", "printed", Kind::figure, false};

/// A results folder keeps a metric's name and unit. The unit says which kind it is.
constexpr MetricId stored_with(std::string_view unit) {
  for (const MetricId& id : {fps, real_time_factor, gpu_memory, calls, energy, counter, printed}) {
    if (unit == id.unit) return {"", id.unit, id.kind};
  }
  return {};
}
}  // namespace metric

}  // namespace frametap::inline model
