// GPUs whose timestamps need care, known by their names. The recorder acts on it, and the collector says so.
#pragma once

namespace frametap::wire {

/// Parts of the names of GPUs that draw a whole render pass tile by tile. A timestamp may split the pass in two.
inline constexpr const char* tiling_gpus[] = {"Mali", "Adreno",  "FD3", "FD4", "FD5",       "FD6",    "FD7",
                                              "FDA",  "PowerVR", "V3D", "VC4", "VideoCore", "Apple M"};

}  // namespace frametap::wire
