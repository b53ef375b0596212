cmake_minimum_required(VERSION 3.21)
project(frametap VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Frame profiler for unmodified OpenGL, EGL and Vulkan programs")

option(FRAMETAP_TESTS "Build the tests and the benchmark's programs" OFF)
option(FRAMETAP_WERROR "Treat compiler warnings as errors" OFF)
option(FRAMETAP_LIBFUZZER "Link the fuzz targets with libFuzzer, which needs Clang" OFF)
option(FRAMETAP_PRECOMPILE "Precompile the common headers and compile in larger batches, which takes more memory" OFF)
set(FRAMETAP_SANITIZE_EXCEPT "" CACHE STRING "Checks to leave out of the sanitizers")
set(FRAMETAP_SANITIZE "" CACHE STRING "Sanitizers for all but the recorder, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${FRAMETAP_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  # GCC 12 reports overlapping copies inside std::string's own operator+.
  add_compile_options(-Wno-restrict)
endif()

if(FRAMETAP_TESTS)
  # GCC spends a tenth of its time on collecting garbage, unless it may use more memory than a small board has.
  add_compile_options("$<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>")
endif()

include(cmake/Dependencies.cmake)
include(cmake/Folder.cmake)

add_subdirectory(codegen)
add_subdirectory(src)
add_subdirectory(packaging)

if(FRAMETAP_TESTS AND CMAKE_CROSSCOMPILING)
  add_subdirectory(tests/apps)
elseif(FRAMETAP_TESTS)
  # NVIDIA's own headers, which scripts/test installs.
  file(GLOB FRAMETAP_NVTX_DIR CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/build/clients/lib/*/site-packages/nvidia/nvtx/include)
  file(GLOB FRAMETAP_CUDA_DIRS CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/build/clients/lib/*/site-packages/nvidia/cuda_*/include)
  # Tracy's client, which it installs too.
  file(GLOB FRAMETAP_TRACY_CLIENT CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/build/tracy/lib/libTracyClient.so)
  if(FRAMETAP_TRACY_CLIENT)
    add_library(tracy_client SHARED IMPORTED)
    set_target_properties(tracy_client PROPERTIES
      IMPORTED_LOCATION ${FRAMETAP_TRACY_CLIENT}
      INTERFACE_COMPILE_DEFINITIONS TRACY_ENABLE
      INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/build/tracy/include/tracy)
  endif()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
