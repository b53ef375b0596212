// What the documented schema of an export says: which table holds what, and the meaning of its codes.
#pragma once

#include <optional>
#include <string>

#include "model/capture.h"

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
inline constexpr char point_to_point[] = "MPI_P2P_EVENTS";
inline constexpr char collectives[] = "MPI_COLLECTIVES_EVENTS";

inline constexpr SpanTable span_tables[] = {
    {"OPENGL_API", Category::opengl, "nameId"},
    {vulkan_calls, Category::vulkan, "nameId"},
    {cuda_calls, Category::cuda, "nameId"},
    {"OSRT_API", Category::os, "nameId"},
    {"SYSCALL", Category::syscall, "nameId"},
    {"VULKAN_DEBUG_API", Category::vulkan_range, "textId"},
    {"D3D11_PIX_DEBUG_API", Category::dx11_range, "textId"},
    {"D3D12_PIX_DEBUG_API", Category::dx12_range, "textId"},
    {"NVVIDEO_ENCODER_API", Category::nvvideo, "nameId", "Encoder"},
    {"NVVIDEO_DECODER_API", Category::nvvideo, "nameId", "Decoder"},
    {"NVVIDEO_JPEG_API", Category::nvvideo, "nameId", "JPEG"},
    {point_to_point, Category::mpi, "textId", point_to_point},
    {collectives, Category::mpi, "textId", collectives},
    {"MPI_START_WAIT_EVENTS", Category::mpi, "textId", "MPI_START_WAIT_EVENTS"},
    {"MPI_OTHER_EVENTS", Category::mpi, "textId", "MPI_OTHER_EVENTS"},
};

/// Whether a row of this class is no call: it marks where tracing began or ended, or repeats a call with its stack.
bool is_bookkeeping(std::optional<std::int64_t> event_class);

/// Without the _v3020 that says which release gave it its present form.
std::string cuda_function(std::string name);

/// Exports before 2022.4 have no tables of these labels.
std::string copy_name(std::optional<std::int64_t> kind);
std::string memory_kind_name(std::int64_t kind);
inline constexpr char fill_name[] = "[CUDA memset]";
inline constexpr std::int64_t first_unified_copy = 11;

}  // namespace frametap::nsys
