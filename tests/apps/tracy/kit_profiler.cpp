// The plug-in that brings Tracy into kit. As in Kit, frames are a named set, names hold addresses and counters, and a
// GPU zone is given to Tracy two updates after it ran.
#include <tracy/TracyC.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <deque>
#include <string>
#include <tracy/Tracy.hpp>

namespace {

struct GpuPass {
  int frame;
  std::int64_t start;
  std::int64_t end;
};

std::deque<GpuPass> in_flight;
int frame = 0;

std::int64_t gpu_now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

void report(const GpuPass& pass) {
  const std::string name = "Render frame " + std::to_string(pass.frame);
  const auto query = static_cast<std::uint16_t>(2 * pass.frame);
  const auto next_query = static_cast<std::uint16_t>(query + 1);
  ___tracy_emit_gpu_zone_begin_alloc(
      {___tracy_alloc_srcloc_name(1, "rtx.cpp", 7, "render", 6, name.data(), name.size(), 0), query, 0});
  ___tracy_emit_gpu_zone_end({next_query, 0});
  ___tracy_emit_gpu_time({pass.start, query, 0});
  ___tracy_emit_gpu_time({pass.end, next_query, 0});
}

}  // namespace

/// The GPU's work begins in the middle of the call.
extern "C" void render(int microseconds, int gpu_microseconds) {
  if (++frame == 1) ___tracy_emit_gpu_new_context({gpu_now(), 1, 0, 0, 2});
  const std::int64_t start = gpu_now() + microseconds * std::int64_t{500};
  usleep(static_cast<useconds_t>(microseconds));
  if (gpu_microseconds > 0) in_flight.push_back({frame, start, start + gpu_microseconds * std::int64_t{1000}});
  for (; !in_flight.empty() && in_flight.front().frame <= frame - 2; in_flight.pop_front()) report(in_flight.front());
}

/// With no mask, Kit also has zones for its inner workings.
extern "C" void update(int microseconds, int gpu_microseconds, int has_mask) {
  FrameMarkNamed("Frame: main");
  ZoneScopedN("App Update");
  ZoneTransientN(extension, "extension", true);
  ZoneTransientN(detail, "carb::Dictionary::get", has_mask == 0);
  char name[64];
  std::snprintf(name, sizeof name, "UsdContext::update %p", static_cast<void*>(&in_flight));
  ZoneTransientN(context, name, true);
  render(microseconds, gpu_microseconds);
}
