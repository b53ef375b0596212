// What the documented schema of an export says: which table holds what, and the meaning of its codes.
#pragma once

#include <optional>
#include <string>

#include "model/capture.h"
#include "model/cuda_names.h"

namespace frametap::nsys {

/// A table whose rows are calls or ranges on a thread.
struct SpanTable {
  const char* name;
  Category category;
  const char* name_column;
  const char* source = "";  ///< What a report prints to tell it from the others of its category.
};

inline constexpr char cuda_calls[] = "CUPTI_ACTIVITY_KIND_RUNTIME";
inline constexpr char vulkan_calls[] = "VULKAN_API";
inline constexpr char kernels[] = "CUPTI_ACTIVITY_KIND_KERNEL";
inline constexpr char copies[] = "CUPTI_ACTIVITY_KIND_MEMCPY";
inline constexpr char fills[] = "CUPTI_ACTIVITY_KIND_MEMSET";
inline constexpr char graphs[] = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE";
inline constexpr char composite_events[] = "COMPOSITE_EVENTS";
inline constexpr char point_to_point[] = "MPI_P2P_EVENTS";
inline constexpr char collectives[] = "MPI_COLLECTIVES_EVENTS";

inline constexpr SpanTable span_tables[] = {
    {"OPENGL_API", calls_of(Api::opengl), "nameId"},
    {vulkan_calls, calls_of(Api::vulkan), "nameId"},
    {cuda_calls, category::cuda, "nameId"},
    {"OSRT_API", category::os, "nameId"},
    {"SYSCALL", calls_of(Api::syscall), "nameId"},
    {"VULKAN_DEBUG_API", ranges_of(Api::vulkan), "textId"},
    {"D3D11_PIX_DEBUG_API", ranges_of(Api::dx11), "textId"},
    {"D3D12_PIX_DEBUG_API", ranges_of(Api::dx12), "textId"},
    {"NVVIDEO_ENCODER_API", calls_of(Api::nvvideo), "nameId", "Encoder"},
    {"NVVIDEO_DECODER_API", calls_of(Api::nvvideo), "nameId", "Decoder"},
    {"NVVIDEO_JPEG_API", calls_of(Api::nvvideo), "nameId", "JPEG"},
    {point_to_point, calls_of(Api::mpi), "textId", point_to_point},
    {collectives, calls_of(Api::mpi), "textId", collectives},
    {"MPI_START_WAIT_EVENTS", calls_of(Api::mpi), "textId", "MPI_START_WAIT_EVENTS"},
    {"MPI_OTHER_EVENTS", calls_of(Api::mpi), "textId", "MPI_OTHER_EVENTS"},
};

/// Whether a row of this class is no call: it marks where tracing began or ended, or repeats a call with its stack.
bool is_bookkeeping(std::optional<std::int64_t> event_class);

}  // namespace frametap::nsys
