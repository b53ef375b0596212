#include "collect/sources/libraries/compute_log.h"

#include <fmt/format.h>

#include "base/text.h"
#include "model/cuda_names.h"

namespace frametap::inline collect {
namespace {

using namespace std::chrono_literals;
using WorkKind = wire::ComputeWork::Kind;

constexpr Nanoseconds launch_comes_within = 500ms, longest_wait_for_work = 1s;
/// How far a device's times may be from the CPU's.
constexpr Nanoseconds device_clock_error = 2ms;
constexpr std::size_t most_held_work = 1 << 16, most_devices = 256;

bool is_compute_library(std::uint32_t library) { return library <= static_cast<std::uint32_t>(wire::Library::opencl); }

}  // namespace

void ComputeLog::add_thread(const Thread& thread, ThreadId id, bool /*is_visible*/) {
  first_threads_.try_emplace(thread.process, id);
}

ComputeLog::Client& ComputeLog::client_of(ProcessId process, wire::Library library) {
  const Api api = library == wire::Library::cuda ? Api::cuda : Api::opencl;
  if (const auto found = clients_.find({process, api}); found != clients_.end()) return found->second;
  return clients_.try_emplace({process, api}, Client{process, api, first_threads_[process]}).first->second;
}

void ComputeLog::take(const Note& note) {
  const Event& event = note.event;
  if (const auto call = note.as<wire::ComputeCall>()) {
    add_call(note, *call);
  } else if (const auto work = note.as<wire::ComputeWork>()) {
    if (work->library <= wire::Library::opencl && work->device < most_devices && work->kind <= WorkKind::gpu_fault)
      add_work(client_of(note.process(), work->library), {*work, note.time});
  } else if (const auto device = note.as<wire::ComputeDevice>()) {
    if (!is_compute_library(device->library) || device->device >= most_devices) return;
    Client& client = client_of(note.process(), static_cast<wire::Library>(device->library));
    if (const std::string name = text_of(device->name); !name.empty()) client.devices[device->device].name = name;
    describe_devices(client);
  } else if (const auto flush = note.as<wire::ComputeFlush>(); flush && is_compute_library(flush->library)) {
    Client& client = client_of(note.process(), static_cast<wire::Library>(flush->library));
    client.flushed = note.time, client.has_given_all = flush->is_last != 0;
    client.has_dropped = client.has_dropped || flush->dropped > 0;
    if (flush->dropped > 0) target_.findings.add(diagnostics::cupti_dropped_records, "", flush->dropped % (1UL << 48));
  } else if (std::uint64_t id = 0;
             wire::NoteType{event.head.name()} == wire::ComputeName::type && event.head.value() >= sizeof id) {
    const auto* bytes = reinterpret_cast<const char*>(event.following.data());
    std::memcpy(&id, bytes, sizeof id);
    names_.define(id, {bytes + sizeof id, event.head.value() - sizeof id});
  }
}

void ComputeLog::add_call(const Note& note, const wire::ComputeCall& call) {
  if (!wire::is_of_library(call.function) || wire::library_of(call.function) > wire::Library::opencl) return;
  Client& client = client_of(note.process(), wire::library_of(call.function));
  const Nanoseconds end = std::max(note.time, target_.past_time(call.end));
  const Span span{note.time, end - note.time, calls_.of_call(call.function), note.track.pending.thread};
  const bool is_in_window = target_.window.contains(span.start, end), is_alias = call.inner_correlation != 0;
  if (is_in_window && !is_alias && client.api == Api::cuda)
    target_.builder.add(CallArguments{span, call.result, call.correlation});
  const bool gives_work = !is_alias && call.result == 0 && calls_.gives_gpu_work(span.name);
  const auto pushed_out =
      client.launches.add({span, is_alias ? call.inner_correlation : call.correlation, is_in_window, gives_work});
  // A launch of CUDA's that is captured into a graph gives no work.
  if (pushed_out && pushed_out->is_in_window && (client.api == Api::opencl || client.has_dropped)) {
    write_unmeasured(client, usual_device(client), pushed_out->span);
    if (!client.has_dropped) target_.findings.add(diagnostics::compute_work_not_timed, "OpenCL");
  }
  if (client.api == Api::opencl && !opencl_commands_.contains(span.name))
    opencl_commands_[span.name] =
        names_.named(calls_.text_at(wire::place_of_name(call.function)), {Api::opencl, Role::gpu_transfer});
}

void ComputeLog::add_work(Client& client, const Arrived& arrived) {
  const wire::ComputeWork& work = arrived.work;
  if (work.kind >= WorkKind::cpu_fault) return write_faults(client, work);
  if (work.kind == WorkKind::migration) return write(client, arrived, nullptr);
  if (Launches::Launch* launch = client.launches.find(work.correlation)) return write(client, arrived, launch);
  client.held.push_back(arrived);
  if (client.held.size() >= most_held_work) release_held(client, client.held[most_held_work / 2].time + 1ns);
}

void ComputeLog::release_held(Client& client, Nanoseconds older_than) {
  std::erase_if(client.held, [&](const Arrived& arrived) {
    Launches::Launch* launch = client.launches.find(arrived.work.correlation);
    return (launch != nullptr || arrived.time < older_than) && (write(client, arrived, launch), true);
  });
}

void ComputeLog::poll(Nanoseconds now) {
  for (auto& [key, client] : clients_) release_held(client, now - launch_comes_within);
}

std::optional<Span> ComputeLog::times_of(const Arrived& arrived, const Launches::Launch* launch, Device& device) const {
  const wire::ComputeWork& work = arrived.work;
  if (work.end == 0 || (work.queued | work.start | work.end) >> 62 != 0 || work.end < work.start) return std::nullopt;
  Span span{Nanoseconds(work.start), Nanoseconds(work.end - work.start)};
  if (work.library == wire::Library::cuda) {
    span.start = target_.scale.from_monotonic(span.start);
  } else if (launch != nullptr && work.start >= work.queued) {
    // The command was queued inside its call, and had ended when the recorder looked.
    const Nanoseconds queued(work.queued), least = launch->span.start - queued;
    const Nanoseconds most = std::min(launch->span.end() - queued, arrived.time - Nanoseconds(work.end));
    device.lead = std::max(least, std::min(device.lead.value_or(least), most));
    span.start += *device.lead;
  } else {
    return std::nullopt;
  }
  const Nanoseconds earliest = launch != nullptr ? launch->span.start : 0ns;
  if (span.start < earliest - device_clock_error || span.duration > arrived.time + device_clock_error - span.start)
    return std::nullopt;
  span.start = std::max(span.start, earliest);
  return span;
}

void ComputeLog::write(Client& client, const Arrived& arrived, Launches::Launch* launch) {
  const wire::ComputeWork& work = arrived.work;
  Device& device = client.devices[work.device];
  if (launch != nullptr)
    launch->is_answered = true, client.latest_answered = std::max(client.latest_answered, launch->span.start);
  std::optional<Span> span = times_of(arrived, launch, device);
  if (!(launch != nullptr ? launch->is_in_window : target_.window.contains(span ? span->start : arrived.time))) return;
  if (!span) {
    target_.findings.add(diagnostics::compute_work_not_timed, info(client.api).name);
    if (launch != nullptr) write_unmeasured(client, device, launch->span);
    return;
  }
  const ComputeNames::Kernel kernel =
      work.kind == WorkKind::kernel ? names_.kernel(client.api, work.name) : ComputeNames::Kernel{};
  span->thread = client.first_thread;
  span->name = kernel.whole != no_name   ? kernel.whole
               : client.api == Api::cuda ? names_.cuda_transfer(work)
                                         : opencl_commands_.at(launch->span.name);
  const Span cause = launch != nullptr ? launch->span : *span;
  GpuWork row{cause.thread,   span->name,  cause.start,
              true,           span->start, span->end(),
              span->duration, {},          queue_of(client, device)};
  target_.builder.add(row);
  row.name = no_name;
  target_.builder.add(row);
  if (client.api == Api::cuda)
    write_operation(work, {*span, launch != nullptr ? cause : Span{.name = no_name}, row.queue, kernel.base,
                           kernel.mangled, device.label});
}

void ComputeLog::write_operation(const wire::ComputeWork& work, GpuOperation operation) {
  const auto number = [](std::uint32_t value) { return static_cast<std::int32_t>(value); };
  operation.device = number(work.device);
  if (work.kind == WorkKind::migration) {
    operation.address = static_cast<std::int64_t>(work.address);
    operation.migration =
        static_cast<GpuOperation::Migration>(std::clamp<std::int64_t>(work.direction - first_unified_copy + 1, 1, 3));
  } else {
    operation.correlation = work.correlation, operation.context = number(work.context),
    operation.stream = number(work.stream);
  }
  if (work.kind == WorkKind::kernel) {
    operation.grid = {work.grid[0], work.grid[1], work.grid[2]};
    operation.block = {work.block[0], work.block[1], work.block[2]};
    operation.registers = work.registers;
    operation.static_memory = work.static_memory, operation.dynamic_memory = work.dynamic_memory;
  } else if (work.amount >> 48 == 0) {
    operation.bytes = static_cast<std::int64_t>(work.amount);
  }
  if (work.kind == WorkKind::copy || work.kind == WorkKind::fill)
    operation.source_kind = names_.memory_kind(work.source);
  if (work.kind == WorkKind::copy) operation.destination_kind = names_.memory_kind(work.destination);
  target_.builder.add(operation);
}

void ComputeLog::write_faults(const Client& client, const wire::ComputeWork& work) {
  if (work.start >> 62 != 0) return;
  const Nanoseconds time = std::clamp(target_.scale.from_monotonic(Nanoseconds(work.start)), 0ns, target_.now());
  if (!target_.window.contains(time)) return;
  const bool is_on_gpu = work.kind == WorkKind::gpu_fault;
  target_.builder.add(PageFaults{time, client.first_thread, is_on_gpu,
                                 static_cast<std::int32_t>(work.amount & INT32_MAX),
                                 static_cast<std::int64_t>(work.address),
                                 is_on_gpu ? no_name : names_.named(names_.text_of(work.name), category::text)});
}

void ComputeLog::write_unmeasured(const Client& client, Device& device, const Span& launch) {
  target_.builder.add(GpuWork{
      launch.thread, no_name, launch.start, false, launch.start, launch.start, {}, {}, queue_of(client, device)});
}

QueueId ComputeLog::queue_of(const Client& client, Device& device) {
  if (device.queue) return *device.queue;
  const QueueId queue = device.queue.emplace(target_.builder.add_queue(info(client.api).name));
  describe_devices(clients_.at({client.process, client.api}));
  return queue;
}

void ComputeLog::describe_devices(Client& client) {
  GpuNames& gpus = target_.gpus;
  const char* api = info(client.api).name;
  for (const auto& [number, device] : client.devices) gpus.identify(client.process, client.api, device.name, number);
  for (auto& [number, device] : client.devices) {
    if (!device.queue) continue;
    const std::string label = fmt::format("{} ({})", device.name, number);
    const std::string gpu = gpus.identify(client.process, client.api, device.name, number);
    const bool is_certain = !gpus.has_namesake(client.process, client.api, device.name);
    target_.builder.writer().define(*device.queue, {fmt::format("{} on {}", api, label), is_certain ? gpu : api + gpu});
    device.label = names_.named(label, category::text);
  }
}

void ComputeLog::conclude(Client& client) {
  release_held(client, Nanoseconds::max());
  const bool is_cuda = client.api == Api::cuda;
  const bool is_lost = !client.has_given_all && target_.now() < target_.window.end();
  for (const Launches::Launch& launch : client.launches.unanswered()) {
    const bool is_outstanding = !is_cuda || (!client.has_given_all && launch.span.start > client.latest_answered);
    if (!launch.is_in_window || (!is_outstanding && !client.has_dropped)) continue;
    write_unmeasured(client, usual_device(client), launch.span);
    if (is_outstanding)
      target_.findings.add(is_lost ? diagnostics::compute_work_lost : diagnostics::compute_work_not_timed,
                           info(client.api).name);
  }
}

ComputeLog::Device& ComputeLog::usual_device(Client& client) {
  const auto used =
      std::ranges::find_if(client.devices, [](const auto& entry) { return entry.second.queue.has_value(); });
  return used != client.devices.end() ? used->second : client.devices[0];
}

void ComputeLog::forget(ProcessId process) {
  for (const Api api : {Api::cuda, Api::opencl}) {
    if (const auto found = clients_.find({process, api}); found != clients_.end())
      conclude(found->second), clients_.erase(found);
  }
  first_threads_.erase(process);
}

void ComputeLog::finish() {
  for (auto& [key, client] : clients_) conclude(client);
}

bool ComputeLog::is_ready_for_end() {
  const Nanoseconds now = target_.now();
  if (!end_asked_at_) end_asked_at_ = now;
  // Work that was launched in the window gets a moment to finish.
  if (now - end_asked_at_.value_or(now) > 50ms) header_.wants_all_compute_work.store(1);
  return now - end_asked_at_.value_or(now) > longest_wait_for_work ||
         std::ranges::all_of(clients_,
                             [](const auto& entry) { return !entry.second.flushed || entry.second.has_given_all; });
}

}  // namespace frametap::inline collect
