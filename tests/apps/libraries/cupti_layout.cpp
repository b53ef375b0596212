// Compiles only if the recorder's numbers and offsets are those of CUPTI's headers. The test names the release's own
// structures in KERNEL, COPY, FILL and COUNTER.
#include "recorder/libraries/cupti_layout.h"

#include "cupti_headers.h"

#ifndef KERNEL
#define KERNEL CUpti_ActivityKernel9
#define COPY CUpti_ActivityMemcpy6
#define FILL CUpti_ActivityMemset4
#define COUNTER CUpti_ActivityUnifiedMemoryCounter3
#endif

using namespace frametap::recorder::cupti;

#define SAME(ours, theirs) static_assert(static_cast<long>(ours) == static_cast<long>(theirs))
#define AT(offset, type, member) SAME(offset, offsetof(type, member))

SAME(lacks_privilege, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
SAME(has_subscriber, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(driver_api, CUPTI_CB_DOMAIN_DRIVER_API);
SAME(runtime_api, CUPTI_CB_DOMAIN_RUNTIME_API);
SAME(resource, CUPTI_CB_DOMAIN_RESOURCE);
SAME(copy, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(fill, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(peer_copy, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME(unified_memory, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
SAME(to_device, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD);
SAME(to_host, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH);
SAME(cpu_fault, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT);
SAME(gpu_fault, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT);
SAME(between_devices, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD);
SAME(init_finished, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
SAME(zeroed_buffers, CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER);
SAME(forced_flush, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME(on_all_devices, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES);
SAME(sizeof(CounterSetting), sizeof(CUpti_ActivityUnifiedMemoryCounterConfig));

AT(offsetof(Callback, is_exit), CUpti_CallbackData, callbackSite);
AT(offsetof(Callback, function), CUpti_CallbackData, functionName);
AT(offsetof(Callback, result), CUpti_CallbackData, functionReturnValue);
AT(offsetof(Callback, correlation), CUpti_CallbackData, correlationId);
AT(offsetof(CounterSetting, kind), CUpti_ActivityUnifiedMemoryCounterConfig, kind);
AT(offsetof(CounterSetting, is_enabled), CUpti_ActivityUnifiedMemoryCounterConfig, enable);

AT(at::start, KERNEL, start);
AT(at::end, KERNEL, end);
AT(at::start, COPY, start);
AT(at::end, COPY, end);
AT(at::start, FILL, start);
AT(at::end, FILL, end);
AT(at::start, COUNTER, start);
AT(at::end, COUNTER, end);
AT(at::kernel::registers, KERNEL, registersPerThread);
AT(at::kernel::device, KERNEL, deviceId);
AT(at::kernel::context, KERNEL, contextId);
AT(at::kernel::stream, KERNEL, streamId);
AT(at::kernel::grid, KERNEL, gridX);
AT(at::kernel::block, KERNEL, blockX);
AT(at::kernel::static_memory, KERNEL, staticSharedMemory);
AT(at::kernel::dynamic_memory, KERNEL, dynamicSharedMemory);
AT(at::kernel::correlation, KERNEL, correlationId);
AT(at::kernel::name, KERNEL, name);
AT(at::transfer::bytes, COPY, bytes);
AT(at::transfer::device, COPY, deviceId);
AT(at::transfer::context, COPY, contextId);
AT(at::transfer::stream, COPY, streamId);
AT(at::transfer::bytes, FILL, bytes);
AT(at::transfer::device, FILL, deviceId);
AT(at::transfer::context, FILL, contextId);
AT(at::transfer::stream, FILL, streamId);
AT(at::transfer::bytes, CUpti_ActivityMemcpyPtoP4, bytes);
AT(at::transfer::device, CUpti_ActivityMemcpyPtoP4, deviceId);
AT(at::transfer::context, CUpti_ActivityMemcpyPtoP4, contextId);
AT(at::transfer::stream, CUpti_ActivityMemcpyPtoP4, streamId);
AT(at::transfer::direction, COPY, copyKind);
AT(at::transfer::source, COPY, srcKind);
AT(at::transfer::destination, COPY, dstKind);
AT(at::transfer::correlation, COPY, correlationId);
AT(at::transfer::correlation, FILL, correlationId);
AT(at::transfer::filled_memory, FILL, memoryKind);
AT(at::transfer::peer_correlation, CUpti_ActivityMemcpyPtoP4, correlationId);
AT(at::counter::kind, COUNTER, counterKind);
AT(at::counter::value, COUNTER, value);
AT(at::counter::address, COUNTER, address);
AT(at::counter::source, COUNTER, srcId);
AT(at::counter::destination, COUNTER, dstId);
