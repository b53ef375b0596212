#include "collect/sources/stacks/stack_log.h"

#include <unistd.h>

#include <csignal>

#include "collect/sources/stacks/blocked_threads.h"
#include "system/process_tree.h"
#include "system/scheduler.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;

/// A process that the recorder has not announced gets into the capture after so many samples, or when it has ended.
constexpr std::size_t samples_to_be_noticed = 40;
/// After so long without a frame, a thread's stack is taken even in a recorded call, which may never return.
constexpr Nanoseconds may_be_hung = 500ms;
constexpr Nanoseconds between_looks_at_thread = 3ms, between_looks_at_blocked_thread = 1ms;
/// Beyond this, the files that no process has mapped any more are named and closed.
constexpr std::size_t most_open_modules = 256;

}  // namespace

StackLog::StackLog(Target& target, wire::Header& header, CallLog& calls, ThreadStates& states, Setup setup)
    : target_(target),
      header_(header),
      calls_(calls),
      states_(states),
      perf_(std::move(setup.perf)),
      code_(target, std::move(setup.symbol_folders)) {}

StackLog::Process& StackLog::process_of(std::int64_t pid) {
  auto entry = processes_.find(pid);
  if (entry == processes_.end()) {
    const auto last_unload = [this] { return target_.past_time(header_.last_unload.load()); };
    entry = processes_.emplace(pid, Process{{pid, modules_, last_unload}}).first;
  }
  if (std::exchange(entry->second.round, round_) != round_) entry->second.space.begin_round(round_start_);
  return entry->second;
}

void StackLog::add_thread(const Thread& thread, ThreadId id, bool is_visible) {
  // The pid is the app's word, and frametap may have the right to read other processes too.
  const auto known = processes_.find(thread.pid);
  const bool is_new = known == processes_.end() || known->second.id != thread.process;
  if (!is_visible) return target_.findings.add(diagnostics::stacks_not_read, thread.program);
  if (is_new && std::ranges::count(ancestry(static_cast<pid_t>(thread.pid)), getpid()) == 0) return;
  Process& process = process_of(thread.pid);
  if (is_new) {
    process.space.expect_changes();
    process.id = thread.process, process.program = thread.program;
    process.python.reset();
    process.threads.clear();
  }
  if (process.threads.size() > 4 * wire::max_threads) process.threads.clear();
  process.threads[thread.tid] = id;
}

void StackLog::add_early(Process& process) {
  for (Pending& each : std::exchange(process.early, {})) {
    each.sample.thread = thread_of(process, each.pid, each.tid);
    add(each.sample, each.frames);
    target_.overhead.add_perf_sample(each.sample.thread);
  }
}

ThreadId StackLog::thread_of(Process& process, std::int64_t pid, std::int64_t tid) {
  if (const std::optional<ThreadId> id = process.id ? states_.id_of(static_cast<pid_t>(pid), tid) : std::nullopt)
    return *id;
  if (const auto known = process.threads.find(tid); known != process.threads.end()) return known->second;
  const std::string name = thread_name(static_cast<pid_t>(pid), static_cast<pid_t>(tid));
  // The recorder's own numbers for processes count up from 1.
  return process.threads[tid] =
             target_.builder.add_thread({process.id.value_or(ProcessId{~static_cast<std::uint32_t>(pid)}), pid, tid,
                                         name.empty() ? process.program : name, process.program, true});
}

void StackLog::unwind(Process& process, Nanoseconds time, const wire::Registers& registers, Bytes stack,
                      bool is_caller) {
  stacks::unwind(
      registers, stack, [&](std::uint64_t address) { return process.space.find(address, time); }, frames_, is_caller);
}

std::span<const wire::PythonFrame> StackLog::read_python(Process& process, std::int64_t tid, Nanoseconds time) {
  if (!process.python) return {};
  const auto thread = process.threads.find(tid);
  const wire::ThreadSlot* slot = thread != process.threads.end() ? calls_.find(thread->second).second : nullptr;
  const Nanoseconds now = target_.now();
  return process.python->read(tid, slot != nullptr ? slot->pthread : 0, now, now - time);
}

void StackLog::add_python(Process& process, std::span<const wire::PythonFrame> python, Nanoseconds time,
                          const wire::Registers& registers) {
  if (python.empty() || !process.python) return;
  if (const stacks::Place* evaluator = process.space.find(process.python->evaluator(), time))
    process.python->merge(python, *evaluator, registers.values[wire::Registers::stack_pointer], frames_);
}

void StackLog::add(StackSample sample, std::vector<stacks::Frame>& frames) {
  if (!target_.window.contains(sample.time, sample.time + sample.duration)) return;
  // The recorder's wrappers are left out, unless the time is their own.
  const auto is_recorder = [](const stacks::Frame& frame) {
    return frame.place != nullptr && frame.place->module->is_recorder;
  };
  frames.erase(
      std::remove_if(frames.begin() + (sample.kind == StackSample::Kind::cpu ? 1 : 0), frames.end(), is_recorder),
      frames.end());
  sample.stack = code_.add(frames);
  target_.builder.add(sample);
  if (sample.kind == StackSample::Kind::cpu) hot_.add(sample.time, sample.weight, frames);
}

void StackLog::watch(std::vector<pollfd>& descriptors) const {
  // perf copies no Python frames, so they have to be read before they change.
  if (perf_ && has_python_ && target_.window.contains(round_start_)) perf_->rings().watch(descriptors);
}

void StackLog::take_from_perf(const stacks::PerfSampler::Sample& sample) {
  const Nanoseconds time = target_.scale.from_monotonic(sample.time);
  const Window& window = target_.window;
  if (time < 0ns || (!window.contains(time) && !window.depends_on_events())) return;
  Process& process = process_of(sample.pid);
  const std::span python = read_python(process, sample.tid, time);
  unwind(process, time, sample.registers, sample.stack);
  add_python(process, python, time, sample.registers);
  StackSample row{.time = time, .weight = target_.run.sample_period};
  if (!perf_->sees_kernel()) {
    const Nanoseconds since_last = time - std::exchange(last_samples_[sample.tid], time);
    if (sample.is_of_page_faults)
      row.kind = StackSample::Kind::page_faults, row.weight = std::clamp<Nanoseconds>(since_last, 0ns, 2ms);
  }
  pending_.push_back({sample.pid, sample.tid, row, frames_});
}

void StackLog::wake() {
  ++round_;
  round_start_ = target_.now();
  if (perf_) perf_->drain(std::bind_front(&StackLog::take_from_perf, this));
}

void StackLog::take_from_recorder(const Note& note) {
  Bytes bytes(reinterpret_cast<const std::uint8_t*>(note.event.following.data()), note.event.head.value());
  wire::StackNote head{};
  if (bytes.size() < sizeof head) return;
  std::memcpy(static_cast<void*>(&head), bytes.data(), sizeof head);
  bytes = bytes.subspan(sizeof head);
  if (head.python_frames > bytes.size() / sizeof(wire::PythonFrame) ||
      (head.call != 0 && !wire::is_known(wire::FunctionId{head.call - 1})))
    return;
  // The app could change them while they are in use.
  std::vector<wire::PythonFrame> python(head.python_frames);
  std::copy_n(bytes.data(), python.size() * sizeof python[0], reinterpret_cast<std::uint8_t*>(python.data()));
  bytes = bytes.subspan(python.size() * sizeof python[0]);

  const wire::Ticks most = wire::read_clock(target_.settings.clock) - note.ticks;
  const Nanoseconds end = target_.scale.to_time(note.ticks + std::min(head.duration, most));
  const auto weight = std::min(static_cast<double>(head.weight) / target_.settings.ticks_per_ns, 1e15);
  StackSample sample{note.track.pending.thread, note.time, Nanoseconds(static_cast<std::int64_t>(weight))};
  if (head.call != 0) {
    sample.kind = StackSample::Kind::call;
    sample.call = target_.builder.name_of(wire::FunctionId{head.call - 1});
    sample.duration = std::clamp<Nanoseconds>(end - note.time, 0ns, std::chrono::days(10));
    if (head.weight == head.duration) sample.weight = sample.duration;
  }
  Process& process = process_of(note.track.thread.pid);
  unwind(process, end, head.registers, bytes.first(std::min<std::size_t>(bytes.size(), head.bytes)));
  add_python(process, python, end, head.registers);
  add(sample, frames_);
}

void StackLog::take(const Note& note) {
  const wire::NoteType type{note.event.head.name()};
  if (type != wire::StackNote::type && type != wire::PythonNote::type) return;
  const auto process = processes_.find(note.track.thread.pid);
  if (process == processes_.end() || process->second.id != note.process()) return;
  if (type == wire::StackNote::type && target_.window.contains(note.time)) take_from_recorder(note);
  const auto python = note.as<wire::PythonNote>();
  if (const wire::PythonLayout* layout = python ? wire::python_layout(python->minor_version) : nullptr) {
    process->second.python.emplace(process->first, *layout, *python, python_lines_);
    has_python_ = true;
  }
}

bool StackLog::look_at_blocked(Process& process, ThreadId id, Nanoseconds now, Nanoseconds weight, bool in_calls_too) {
  const auto [recorded, slot] = calls_.find(id);
  if (slot == nullptr || recorded->track.thread.process != process.id) return false;
  const Thread& thread = recorded->track.thread;
  const std::optional<BlockedThread> blocked = BlockedThread::look_at(thread.pid, thread.tid, *slot, in_calls_too);
  if (!blocked) return false;
  StackSample sample{id, now, weight, no_stack, StackSample::Kind::blocked};
  const std::span python = read_python(process, thread.tid, target_.now());
  if (const std::optional<wire::Registers>& callers = blocked->callers_registers) {
    const auto sp_of = [](const wire::Registers& of) { return of.values[wire::Registers::stack_pointer]; };
    unwind(process, now, *callers, Bytes(blocked->stack).subspan(sp_of(*callers) - sp_of(blocked->registers)), true);
    sample.call = target_.builder.name_of(*blocked->call);
  } else {
    unwind(process, now, blocked->registers, blocked->stack);
  }
  add_python(process, python, now, blocked->registers);
  add(sample, frames_);
  return true;
}

/// A wait that is in no recorded call, such as one for a page of a mapped file, leaves no other trace.
void StackLog::look_for_blocked_threads(Nanoseconds now) {
  for (const auto& [id, frames] : target_.builder.frames_so_far()) {
    const auto [recorded, slot] = calls_.find(frames.present.thread);
    const auto known = slot != nullptr ? processes_.find(recorded->track.thread.pid) : processes_.end();
    if (known == processes_.end() || known->second.id != id) continue;
    const Thread& thread = recorded->track.thread;
    Process& process = process_of(thread.pid);
    const Nanoseconds without_frames = now - frames.present.end;
    // The frame may have ended since `now` was read.
    if (now >= process.next_look && without_frames > 0ns) {
      const Nanoseconds last = process.last_blocked;
      const Nanoseconds weight = std::min(last != 0ns ? now - last : between_looks_at_blocked_thread, without_frames);
      const bool is_blocked =
          look_at_blocked(process, frames.present.thread, now, weight, without_frames > may_be_hung);
      if (target_.lock_holder && without_frames > may_be_hung)
        look_at_blocked(process, *target_.lock_holder, now, weight, true);
      process.last_blocked = is_blocked ? now : 0ns;
      process.next_look =
          now + std::max(is_blocked ? between_looks_at_blocked_thread : between_looks_at_thread, without_frames / 32);
    }
    if (process.last_blocked != 0ns && process.next_look - now < between_looks_at_thread) target_.is_busy = true;
  }
}

void StackLog::poll(Nanoseconds now) {
  for (Pending& each : pending_) {
    if (!target_.window.contains(each.sample.time)) continue;
    Process& process = process_of(each.pid);
    if (!process.id && process.threads.empty()) {
      // It may be gone by the time that its samples are stored.
      const std::string name = thread_name(static_cast<pid_t>(each.pid), static_cast<pid_t>(each.pid));
      if (!name.empty()) process.program = name;
    }
    process.early.push_back(std::move(each));
    if (process.id || !process.threads.empty() || process.early.size() >= samples_to_be_noticed) add_early(process);
  }
  pending_.clear();
  if (perf_) perf_->wake_for_each_sample(has_python_ && target_.window.contains(now));
  if (target_.window.contains(now) && !target_.is_finishing) look_for_blocked_threads(now);
}

void StackLog::flush() {
  const std::uint64_t in_recorder = std::clamp(header_.lost_stacks.load(), known_lost_, std::uint64_t{1} << 48);
  if (const std::uint64_t lost =
          in_recorder - std::exchange(known_lost_, in_recorder) + (perf_ ? perf_->rings().take_lost() : 0))
    target_.findings.add(diagnostics::samples_lost, "", lost);
  if (last_samples_.size() > 4 * wire::max_threads) last_samples_.clear();
  has_python_ = false;
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    auto& [pid, process] = *entry;
    const bool has_ended = kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH;
    if (process.id && !has_ended && (process.space.was_refused() || (process.python && process.python->was_refused())))
      target_.findings.add(diagnostics::stacks_not_read, process.program);
    has_python_ = has_python_ || (process.python && !has_ended);
    if (has_ended && process.has_ended) add_early(process);
    // Its last stacks may still be on their way.
    entry = std::exchange(process.has_ended, has_ended) && has_ended ? processes_.erase(entry) : std::next(entry);
  }
  if (modules_.size() > most_open_modules) {
    const std::vector<std::shared_ptr<stacks::Module>> unused = modules_.take_unused();
    if (unused.empty()) return;
    // Nothing may point into them afterwards.
    for (auto& [pid, process] : processes_) add_early(process);
    hot_ = {};
    code_.name(unused);
  }
}

void StackLog::finish() {
  for (auto& [pid, process] : processes_) add_early(process);
  flush();
  // The rest is safe on disk first, since naming reads files that may be damaged, and takes a while.
  target_.builder.writer().write_tables();
  if (target_.names_code_at_end) code_.name(modules_.all());
}

}  // namespace frametap::inline collect
