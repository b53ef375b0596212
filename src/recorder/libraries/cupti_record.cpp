// Turns CUPTI's records into notes.
#include "recorder/core/strings.h"
#include "recorder/core/thread_stream.h"
#include "recorder/libraries/cupti.h"

namespace frametap::recorder {
namespace {

namespace at = cupti::at;
using WorkKind = wire::ComputeWork::Kind;

template <class T>
T field(const std::uint8_t* record, std::size_t offset) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), record + offset, sizeof value);
  return value;
}

template <class T>
void read_field(const std::uint8_t* record, std::size_t offset, T& value) {
  __builtin_memcpy(&value, record + offset, sizeof value);
}

/// CUPTI has the unknown kind of memory first, and reports have it last.
std::uint8_t memory_kind(std::uint8_t code) { return static_cast<std::uint8_t>(code - 1); }

void read_kernel(const std::uint8_t* record, wire::ComputeWork& work) {
  namespace in = at::kernel;
  read_field(record, in::registers, work.registers), read_field(record, in::device, work.device);
  read_field(record, in::context, work.context), read_field(record, in::stream, work.stream);
  read_field(record, in::grid, work.grid), read_field(record, in::block, work.block);
  read_field(record, in::static_memory, work.static_memory),
      read_field(record, in::dynamic_memory, work.dynamic_memory);
  read_field(record, in::correlation, work.correlation);
  const char* name = field<const char*>(record, in::name);
  work.name = announce_name(name != nullptr ? name : "(no name)", to_word(name));
}

void read_transfer(const std::uint8_t* record, int kind, wire::ComputeWork& work) {
  namespace in = at::transfer;
  work.kind = kind == cupti::fill ? WorkKind::fill : WorkKind::copy;
  read_field(record, in::bytes, work.amount), read_field(record, in::device, work.device);
  read_field(record, in::context, work.context), read_field(record, in::stream, work.stream);
  read_field(record, kind == cupti::peer_copy ? in::peer_correlation : in::correlation, work.correlation);
  if (kind == cupti::fill) return void(work.source = memory_kind(record[in::filled_memory]));
  work.direction = record[in::direction];
  work.source = memory_kind(record[in::source]), work.destination = memory_kind(record[in::destination]);
}

/// Such as "app+0x1a2b", which addr2line takes.
std::uint64_t announce_place(Word address) {
  static constinit thread_local Word latest = 0;
  static constinit thread_local std::uint64_t latest_id = 0;
  if (std::exchange(latest, address) == address && latest_id != 0) return latest_id;
  const Module module = module_with_code_at(reinterpret_cast<const void*>(address));
  char file[200], text[256] = "";
  copy_text(file, module.is_main_program() ? program_invocation_short_name : base_name(module.path));
  copy_text(text, file);
  char* end = text + length_until(text);
  if (module.exists()) *end++ = '+';
  *end++ = '0', *end++ = 'x';
  const Word offset = address - module.bias;
  for (int shift = offset != 0 ? (63 - __builtin_clzl(offset)) / 4 * 4 : 0; shift >= 0; shift -= 4)
    *end++ = "0123456789abcdef"[offset >> shift & 15];
  return latest_id = announce_name(text, 0);
}

/// Returns false for a counter that was not asked for.
bool read_counter(const std::uint8_t* record, wire::ComputeWork& work) {
  namespace in = at::counter;
  constexpr std::uint8_t first_migration = 11;
  const auto kind = field<unsigned>(record, in::kind);
  read_field(record, in::value, work.amount), read_field(record, in::address, work.address);
  if (kind == cupti::cpu_fault) {
    // Its value is the place in the code.
    work.kind = WorkKind::cpu_fault, work.name = announce_place(std::exchange(work.amount, 1)), work.end = work.start;
  } else if (kind == cupti::gpu_fault) {
    work.kind = WorkKind::gpu_fault;
  } else {
    work.kind = WorkKind::migration;
    work.direction = first_migration + (kind == cupti::to_device ? 0 : kind == cupti::to_host ? 1 : 2);
    read_field(record, kind == cupti::to_host ? in::source : in::destination, work.device);
    return kind == cupti::to_device || kind == cupti::to_host || kind == cupti::between_devices;
  }
  return true;
}

}  // namespace

void store_cupti_record(const std::uint8_t* record, std::int64_t (*to_monotonic)(std::int64_t end)) {
  const int kind = field<int>(record, 0);
  if (kind != cupti::kernel && kind != cupti::copy && kind != cupti::fill && kind != cupti::peer_copy &&
      kind != cupti::unified_memory)
    return;
  wire::ComputeWork work{wire::Library::cuda};
  read_field(record, at::start, work.start), read_field(record, at::end, work.end);
  if (kind == cupti::kernel) {
    read_kernel(record, work);
  } else if (kind != cupti::unified_memory) {
    read_transfer(record, kind, work);
  } else if (!read_counter(record, work)) {
    return;
  }
  if (work.start == 0) work.end = 0;
  if (to_monotonic != nullptr && work.end != 0) {
    const std::int64_t shift = to_monotonic(work.end) - work.end;
    work.start += shift, work.end += shift;
  }
  store_note(now(), work);
}

}  // namespace frametap::recorder
