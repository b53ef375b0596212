pkg_check_modules(gles REQUIRED IMPORTED_TARGET egl glesv2)

add_executable(call_loop call_loop.cpp)
target_link_libraries(call_loop PRIVATE PkgConfig::gles)
# uftrace sees only calls that go through the procedure linkage table.
target_link_options(call_loop PRIVATE LINKER:-z,lazy)

add_executable(frame_loop frame_loop.cpp)
target_link_libraries(frame_loop PRIVATE PkgConfig::gles)

add_executable(stack_loop stack_loop.cpp)
target_link_libraries(stack_loop PRIVATE frametap_wire)
target_compile_options(stack_loop PRIVATE -g)

add_executable(wake_loop wake_loop.cpp)
target_link_libraries(wake_loop PRIVATE frametap_wire)

add_executable(library_loop library_loop.cpp)
target_link_libraries(library_loop PRIVATE frametap_wire ${CMAKE_DL_LIBS})

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_executable(opencl_loop opencl_loop.cpp)
  target_link_libraries(opencl_loop PRIVATE OpenCL::OpenCL)
endif()

add_library(floor MODULE floor.cpp)
target_link_libraries(floor PRIVATE frametap_wire ${CMAKE_DL_LIBS})
target_compile_options(floor PRIVATE -O2 -ftls-model=initial-exec)

add_executable(vulkan_loop vulkan_loop.cpp)
target_link_libraries(vulkan_loop PRIVATE vulkan Threads::Threads)

add_library(floor_layer MODULE floor_layer.cpp)
target_link_libraries(floor_layer PRIVATE frametap_wire)
# The loader opens it at run time, when there is no room left for so much initial-exec storage. So it is preloaded too.
target_compile_options(floor_layer PRIVATE -O2 -ftls-model=initial-exec)
configure_file(floor_layer.json layers/floor.json COPYONLY)

add_library(empty_commands MODULE empty_commands.cpp)

if(FRAMETAP_NVTX_DIR)
  add_executable(annotation_loop annotation_loop.cpp)
  target_link_libraries(annotation_loop PRIVATE frametap_wire ${CMAKE_DL_LIBS})
  target_include_directories(annotation_loop PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(annotation_loop SYSTEM PRIVATE ${FRAMETAP_NVTX_DIR})
endif()

if(TARGET tracy_client)
  add_executable(tracy_loop tracy_loop.cpp)
  target_link_libraries(tracy_loop PRIVATE tracy_client)
endif()
