// Builds a capture in memory, frame by frame, with exact times.
#pragma once

#include "analysis/analysis.h"
#include "base/text.h"
#include "model/held_capture.h"

namespace frametap {

using namespace std::chrono_literals;

/// One thread that presents one stream. Each step starts where the last one ended.
class Scene {
 public:
  Scene() {
    capture.held.run.traced = {"opengl", "osrt"};
    capture.held.threads.add({.pid = 1, .tid = 1, .name = "main", .program = "app"});
    capture.held.streams.add({{.name = "app #1"}});
    capture.batches.resize(2);
  }

  void show_on_display(Nanoseconds refresh) { stream().display = {Display::Kind::window, "", refresh}; }

  void work(Nanoseconds time) { pass(time, no_name, time, 0ns); }
  void wait_for_cpu(Nanoseconds time) { pass(time, no_name, 0ns, time); }
  void os_call(const char* text, Nanoseconds time) { call({text, category::os}, time, false); }
  void library_call(const char* text, Nanoseconds time) {
    call({text, calls_of(Api::mpi), {.blocking = true}}, time, false);
  }
  void gl_call(const char* text, Nanoseconds time) { call({text, calls_of(Api::opengl)}, time, true); }
  void finish(Nanoseconds time) { call({"glFinish", calls_of(Api::opengl), {.blocking = true}}, time, false); }
  /// Work with a sample each millisecond. The stack is outermost first, and a name may have its module before a "!".
  void work_in(const std::string& stack, Nanoseconds time) {
    for (Nanoseconds at = 500us; at < time; at += 1ms) capture.add(StackSample{{}, now + at, 1ms, stack_of(stack)});
    work(time);
  }
  void os_call_in(const std::string& stack, const char* text, Nanoseconds time) {
    capture.add(
        StackSample{{}, now, time, stack_of(stack), StackSample::Kind::call, id_of({text, category::os}), time});
    os_call(text, time);
  }
  void range(const char* text, const std::function<void()>& content) {
    const Nanoseconds start = now;
    content();
    capture.batches[1].add(id_of({text, category::zone}), start, now - start);
  }
  /// The GPU starts on it after `delay`, and the thread goes on at once.
  void submit(Nanoseconds time, QueueId queue = opengl_queue, Nanoseconds delay = 0ns) {
    capture.add(GpuWork{{}, no_name, now, true, now + delay, now + delay + time, time, {}, queue});
  }
  void swap(Nanoseconds time = 10us) {
    stream().presents.push_back({{}, now, now + time});
    call({"eglSwapBuffers", calls_of(Api::opengl), {.present = true, .blocking = true}}, time, false);
  }
  void swap_at_refresh() {
    const Nanoseconds refresh = stream().display.refresh.value_or(1ns);
    swap(refresh - now % refresh);
    stream().shown.push_back(now);
  }
  /// `step(n)` makes frame n, from 1.
  void repeat(int frames, const std::function<void(int)>& step) {
    for (int frame = 1; frame <= frames; ++frame) step(frame);
  }

  const Analysis& analysis() {
    capture.held.progress.end = now;
    std::erase_if(capture.batches, [](const SpanBatch& batch) { return batch.size() == 0; });
    return analysis_ ? *analysis_ : analysis_.emplace(capture, Filter{}, needs::durations | needs::causes);
  }
  const StreamStudy& study() { return analysis().study->of(StreamId{}); }

  HeldCapture capture;
  Nanoseconds now{};

 private:
  FrameStream& stream() { return capture.held.streams[StreamId{}]; }

  NameId id_of(const Name& name) {
    const auto [entry, is_new] = ids_.try_emplace(name.text);
    return is_new ? entry->second = capture.held.names.add(name) : entry->second;
  }
  StackId stack_of(const std::string& stack) {
    StackId id = no_stack;
    for (const std::string& frame : split(stack, ';')) {
      const std::vector<std::string> parts = split(frame, '!');
      const std::uint32_t number = node_count_++;
      capture.add(CodeModule{ModuleId{number}, {}, parts.size() > 1 ? parts.front() : "/home/app"});
      capture.add(CodeAddress{ModuleId{number}});
      capture.add(CodeName{AddressId{number}, false, parts.back()});
      capture.add(StackNode{std::exchange(id, StackId{number}), AddressId{number}});
    }
    return id;
  }
  void call(const Name& name, Nanoseconds time, bool runs) {
    capture.batches[0].add(id_of(name), now, time);
    pass(time, is_driver_call(name.category) && name.traits.blocking ? id_of(name) : no_name, runs ? time : 0ns, 0ns);
  }
  void pass(Nanoseconds time, NameId inside, Nanoseconds running, Nanoseconds runnable) {
    capture.add(StateSpan{{}, inside, std::exchange(now, now + time), time, running, runnable});
  }

  std::map<std::string, NameId> ids_;
  std::uint32_t node_count_ = 0;
  std::optional<Analysis> analysis_;
};

}  // namespace frametap
