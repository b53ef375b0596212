#include "recorder/core/frame_end.h"

#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/loader/modules.h"

namespace frametap::recorder {
namespace {

constexpr double between_looks_ns = 100e6;

struct ComputeLibrary {
  const char* file;
  const char* name;
  std::atomic<bool> was_reported;
};
constinit ComputeLibrary compute_libraries[] = {{"libcuda.so", "CUDA", false}, {"libOpenCL.so", "OpenCL", false}};
constinit std::atomic<wire::Ticks> next_look{0};

}  // namespace

constinit std::atomic<bool> marker_is_annotated{false};

void end_marked_frame(wire::Ticks start, wire::Ticks end) {
  if (!marker_is_annotated.load(std::memory_order_relaxed)) marker_is_annotated = true;
  count_marker(start, end);
}

void count_marker(wire::Ticks start, wire::Ticks end) {
  if (const std::uint32_t every = recording.settings.frame_marker_every;
      every > 1 && ++recording.process->markers_reached % every != 0)
    return;
  store_note(start, wire::FrameMark{end});
  look_for_compute_libraries(end);
}

void look_for_compute_libraries(wire::Ticks time) {
  if (time < next_look.load(std::memory_order_relaxed)) return;
  next_look.store(time + ticks_in(between_looks_ns), std::memory_order_relaxed);
  unsigned loaded = 0;
  const char* unseen = nullptr;
  find_module([&](const Module& module) {
    const char* file = base_name(module.path);
    // Calls that are linked against a library with no versions do not reach the recorder's exports.
    if (after_prefix(file, "libOpenCL.so") != nullptr && module.definition("clFinish", "no version") != nullptr)
      unseen = module.path;
    for (const ComputeLibrary& library : compute_libraries) {
      if (after_prefix(file, library.file) != nullptr) loaded |= 1U << (&library - compute_libraries);
    }
    return false;
  });
  for (ComputeLibrary& library : compute_libraries) {
    if ((loaded >> (&library - compute_libraries) & 1) != 0 && !library.was_reported.exchange(true)) {
      store_text(wire::Topic::compute_library, {library.name});
      if (unseen != nullptr) store_text(wire::Topic::unversioned_opencl, {unseen});
    }
  }
}

}  // namespace frametap::recorder
