// The scripted libcupti. Its records are NVIDIA's own structures. Each thread fills a buffer, a full one goes back from
// a thread of CUPTI's, and one with unfinished work goes back only in a forced flush.
#include <dlfcn.h>
#include <cstdio>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "cupti_headers.h"
#include "scripted_cuda.h"

namespace {

using namespace scripted;
using Kind = CudaWork::Kind;

const std::string release = std::getenv("CUPTI_RELEASE") != nullptr ? std::getenv("CUPTI_RELEASE") : "12.9";
const bool is_11_4 = release == "11.4", is_11 = release.starts_with("11"), is_13 = release == "13.0";
void* const parser =
    std::getenv("CUPTI_PARSER") != nullptr ? dlopen(std::getenv("CUPTI_PARSER"), RTLD_NOW | RTLD_DEEPBIND) : nullptr;

struct Buffer {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0, used = 0;
  std::int64_t finished_at = 0;
  std::vector<std::pair<std::size_t, std::int64_t>> ends;  ///< By the record's place.
};

struct State {
  std::mutex mutex, delivery;
  CUpti_CallbackFunc callback = nullptr;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  CUpti_TimestampCallbackFunc clock = nullptr;
  bool domains[8] = {}, kinds[64] = {}, counters[16] = {};
  bool tells_of_start = false, is_starting = false;
  std::map<std::thread::id, Buffer> filling;
  std::list<Buffer> full;
  std::size_t records = 0, dropped = 0;
};
State& state = *new State;

void complain(const char* text) { std::printf("violation: %s\n", text); }

std::size_t size_of(CUpti_ActivityKind kind) {
  // CUDA 13.0 added a word to the kernel's.
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
    return is_11_4 ? sizeof(CUpti_ActivityKernel6)
           : is_11 ? sizeof(CUpti_ActivityKernel8)
                   : sizeof(CUpti_ActivityKernel9) + (is_13 ? 8 : 0);
  if (kind == CUPTI_ACTIVITY_KIND_MEMCPY)
    return is_11_4 ? sizeof(CUpti_ActivityMemcpy4)
           : is_11 ? sizeof(CUpti_ActivityMemcpy5)
                   : sizeof(CUpti_ActivityMemcpy6);
  if (kind == CUPTI_ACTIVITY_KIND_MEMSET)
    return is_11_4 ? sizeof(CUpti_ActivityMemset3) : sizeof(CUpti_ActivityMemset4);
  if (kind == CUPTI_ACTIVITY_KIND_MEMCPY2) return sizeof(CUpti_ActivityMemcpyPtoP4);
  return is_11 ? sizeof(CUpti_ActivityUnifiedMemoryCounter2) : sizeof(CUpti_ActivityUnifiedMemoryCounter3);
}

/// The newest buffers go first.
void deliver(bool takes_partial, bool is_forced) {
  const std::lock_guard in_turn(state.delivery);
  std::list<Buffer> ready;
  const std::int64_t now = time_on(CLOCK_MONOTONIC);
  {
    const std::lock_guard lock(state.mutex);
    for (auto& [thread, buffer] : state.filling) {
      if (takes_partial && buffer.used > 0 && (is_forced || buffer.finished_at <= now))
        state.full.push_back(std::exchange(buffer, {}));
    }
    for (auto next = state.full.begin(); next != state.full.end();) {
      if (const auto buffer = next++; is_forced || buffer->finished_at <= now)
        ready.splice(ready.begin(), state.full, buffer);
    }
  }
  for (const Buffer& buffer : ready) {
    for (const auto& [place, end] : buffer.ends) {
      if (end > now) std::memset(buffer.bytes + place + offsetof(CUpti_ActivityKernel9, start), 0, 16);
    }
    state.complete(nullptr, 0, buffer.bytes, buffer.size, buffer.used);
  }
}

template <class Record>
void write(CUpti_ActivityKind kind, const CudaWork& work, auto fill) {
  static const long drop = number_in("CUPTI_DROP"), zero = number_in("CUPTI_ZERO");
  const std::lock_guard lock(state.mutex);
  if (!state.kinds[kind]) return;
  if (++state.records; drop > 0 && state.records % drop == 0) return void(++state.dropped);
  Buffer& buffer = state.filling[std::this_thread::get_id()];
  if (buffer.bytes != nullptr && buffer.used + size_of(kind) > buffer.size)
    state.full.push_back(std::exchange(buffer, {}));
  if (std::size_t most = 0; buffer.bytes == nullptr) state.request(&buffer.bytes, &buffer.size, &most);
  if (reinterpret_cast<std::uintptr_t>(buffer.bytes) % 8 != 0) complain("a buffer is not aligned");
  const std::int64_t now = time_on(CLOCK_MONOTONIC);
  const auto lead = static_cast<std::int64_t>(state.clock != nullptr ? state.clock() : time_on(CLOCK_REALTIME)) - now;
  Record record{};
  record.kind = kind;
  if (zero == 0 || state.records % zero != 0) record.start = work.start + lead, record.end = work.end + lead;
  fill(record);
  std::memcpy(buffer.bytes + buffer.used, &record, sizeof record);
  buffer.ends.emplace_back(buffer.used, work.end);
  buffer.used += size_of(kind);
  buffer.finished_at = std::max(buffer.finished_at, work.end);
}

void write_counter(const CudaWork& work, CUpti_ActivityUnifiedMemoryCounterKind kind) {
  if (!state.counters[kind]) return;
  write<CUpti_ActivityUnifiedMemoryCounter2>(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER, work, [&](auto& record) {
    record.counterKind = kind, record.value = work.amount, record.address = work.address;
  });
}

void on_work(const CudaWork& work) {
  const auto place = [&](auto& record) {
    record.contextId = 1, record.streamId = 7, record.correlationId = work.correlation;
  };
  const auto copy = [&](int direction, int from, int to) {
    return [=, &work](auto& record) {
      place(record), record.bytes = work.amount, record.copyKind = direction, record.srcKind = from,
                     record.dstKind = to;
    };
  };
  constexpr int pinned = CUPTI_ACTIVITY_MEMORY_KIND_PINNED, pageable = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                device = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  switch (work.kind) {
    case Kind::kernel:
      return write<CUpti_ActivityKernel6>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, work, [&](auto& record) {
        place(record), record.name = work.name, record.registersPerThread = 32;
        record.gridX = 4, record.gridY = 3, record.gridZ = 2, record.blockX = 256, record.blockY = record.blockZ = 1;
        record.staticSharedMemory = 1000, record.dynamicSharedMemory = 2000;
      });
    case Kind::to_device:
      return write<CUpti_ActivityMemcpy4>(CUPTI_ACTIVITY_KIND_MEMCPY, work,
                                          copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, pinned, device));
    case Kind::to_host:
      return write<CUpti_ActivityMemcpy4>(CUPTI_ACTIVITY_KIND_MEMCPY, work,
                                          copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, device, pageable));
    case Kind::peer_copy:
      return write<CUpti_ActivityMemcpyPtoP4>(CUPTI_ACTIVITY_KIND_MEMCPY2, work,
                                              copy(CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, device, device));
    case Kind::fill:
      return write<CUpti_ActivityMemset3>(CUPTI_ACTIVITY_KIND_MEMSET, work, [&](auto& record) {
        place(record), record.bytes = work.amount, record.memoryKind = device;
      });
    case Kind::migration_in:
      return write_counter(work, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD);
    case Kind::migration_out:
      return write_counter(work, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH);
    case Kind::cpu_fault:
      return write_counter(work, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT);
    case Kind::gpu_fault:
      return write_counter(work, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT);
  }
}

void on_call(int domain, unsigned id, const char* name, bool is_exit, std::uint32_t correlation, const int* result) {
  static auto* const name_of = reinterpret_cast<decltype(&cuptiGetCallbackName)>(
      parser != nullptr ? dlsym(parser, "cuptiGetCallbackName") : nullptr);
  if (!state.domains[domain]) return;
  CUpti_CallbackData data{is_exit ? CUPTI_API_EXIT : CUPTI_API_ENTER, name};
  if (name_of != nullptr) name_of(static_cast<CUpti_CallbackDomain>(domain), id, &data.functionName);
  data.functionReturnValue = const_cast<int*>(result), data.correlationId = correlation;
  state.callback(nullptr, static_cast<CUpti_CallbackDomain>(domain), id, &data);
}

void on_started() {
  const CUpti_ResourceData data{};
  state.is_starting = true;
  if (state.tells_of_start)
    state.callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, &data);
  state.is_starting = false;
}

CudaInside& driver() {
  const void* table = nullptr;
  cuGetExportTable(&table, nullptr);
  return *static_cast<CudaInside*>(const_cast<void*>(table));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

CUptiResult cuptiGetVersion(uint32_t* version) {
  return *version = is_11_4 ? 15 : is_11 ? 18 : is_13 ? 130001 : 28, CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback, void* /*user*/) {
  static constexpr CudaTool tool{on_call, on_work, on_started};
  if (const long error = number_in("CUPTI_ERROR")) return static_cast<CUptiResult>(error);
  if (state.callback != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  state.callback = callback, driver().tool = &tool;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return state.callback = nullptr, driver().tool = nullptr, CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t is_on, CUpti_SubscriberHandle /*handle*/, CUpti_CallbackDomain domain) {
  return state.domains[domain] = is_on != 0, CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t is_on, CUpti_SubscriberHandle /*handle*/, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED)
    state.tells_of_start = is_on != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  if (state.clock != nullptr || state.kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL]) complain("the clock is set late");
  return is_11_4 ? CUPTI_ERROR_NOT_SUPPORTED : (state.clock = clock, CUPTI_SUCCESS);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  state.request = request, state.complete = complete;
  std::thread([] {
    while (true) std::this_thread::sleep_for(std::chrono::milliseconds(5)), deliver(false, false);
  }).detach();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_KERNEL) complain("the GPU is serialised");
  if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) complain("the nodes of graphs are suppressed");
  state.kinds[kind] = true;
  return static_cast<CUptiResult>(number_in("CUPTI_ENABLE_ERROR"));
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig* settings,
                                                       uint32_t count) {
  if (!state.is_starting) return CUPTI_ERROR_NOT_INITIALIZED;
  if (number_in("CUPTI_NO_UM") != 0) return CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED_ON_DEVICE;
  for (uint32_t at = 0; at < count; ++at) state.counters[settings[at].kind] = settings[at].enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  return deliver(true, flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/, size_t* count) {
  const std::lock_guard lock(state.mutex);
  return *count = std::exchange(state.dropped, 0), CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  if (parser != nullptr)
    return reinterpret_cast<decltype(&cuptiActivityGetNextRecord)>(dlsym(parser, "cuptiActivityGetNextRecord"))(
        buffer, used, record);
  uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + size_of((*record)->kind);
  return next < buffer + used ? (*record = reinterpret_cast<CUpti_Activity*>(next), CUPTI_SUCCESS)
                              : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
