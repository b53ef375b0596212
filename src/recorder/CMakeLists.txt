# The recorder needs glibc alone, and is always optimised: it runs in the app's hottest loops.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
set_source_files_properties(${FRAMETAP_GENERATED_WRAPPERS} PROPERTIES GENERATED ON)
add_library(frametap_recorder MODULE ${sources} ${FRAMETAP_GENERATED_WRAPPERS})
# Before glibc 2.34, threads and dlsym are in libraries of their own. Since then those are empty, and still there.
target_link_libraries(frametap_recorder PRIVATE frametap_wire
  -Wl,--push-state,--no-as-needed -l:libpthread.so.0 -l:libdl.so.2 -Wl,--pop-state c gcc)
target_include_directories(frametap_recorder PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(frametap_recorder SYSTEM PRIVATE ${display_headers_INCLUDE_DIRS})
target_compile_options(frametap_recorder PRIVATE
  -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden
  # Distributions turn these on. They would call into libraries, or part the symbol versions from their functions.
  -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS -fno-stack-protector -fno-lto
  # Any other model calls into the dynamic linker, which is slower and may allocate.
  -ftls-model=initial-exec
  # Exceptions and thread cancellation unwind through the wrappers.
  -fasynchronous-unwind-tables
  # No loop may turn into a call to strlen or memcpy, which a sanitizer may intercept before it is ready.
  -fno-builtin)
# Either way, old_glibc.h comes before each source.
if(FRAMETAP_PRECOMPILE)
  target_precompile_headers(frametap_recorder PRIVATE core/old_glibc.h <algorithm> <array> <atomic> <bit> <iterator>
    <optional> <span> <string_view> <utility>)
else()
  target_compile_options(frametap_recorder PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/core/old_glibc.h)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # PREFETCHW, which older processors take as a no-op.
  target_compile_options(frametap_recorder PRIVATE -mprfchw)
endif()
# Bound at load time, so that no wrapper runs the dynamic linker inside a signal handler.
target_link_options(frametap_recorder PRIVATE
  -nodefaultlibs LINKER:--version-script=${FRAMETAP_GENERATED_DIR}/exports.map LINKER:-z,now LINKER:-z,defs
  LINKER:--as-needed
  # Where the preload was dropped, the Vulkan loader opens the recorder itself, and would close it again.
  LINKER:-z,nodelete)
# Its api_version is above any app's, since older loaders leave out a layer whose version is lower.
configure_file(vulkan_layer.json ${PROJECT_BINARY_DIR}/lib/frametap/vulkan/implicit_layer.d/frametap.json COPYONLY)
set_target_properties(frametap_recorder PROPERTIES
  OUTPUT_NAME frametap-recorder
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/frametap
  LINK_DEPENDS ${FRAMETAP_GENERATED_DIR}/exports.map)
target_compile_definitions(frametap_recorder PRIVATE FRAMETAP_EXPORTS_OF_recorder)
# The libraries below find the loaded recorder by this name, even in a build that has no run paths.
target_link_options(frametap_recorder PRIVATE LINKER:-soname,libframetap-recorder.so)

# An app could notice these exports, as through a weak reference, so each set is in a library of its own.
foreach(library IN ITEMS cuda opencl nvvideo mpi openmp openacc v4l2)
  set(target frametap_exports_${library})
  add_library(${target} MODULE ${FRAMETAP_GENERATED_DIR}/library_exports.cpp)
  add_dependencies(${target} frametap_recorder)
  target_compile_definitions(${target} PRIVATE FRAMETAP_EXPORTS_OF_${library})
  target_compile_options(${target} PRIVATE -fno-lto)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE -L${PROJECT_BINARY_DIR}/lib/frametap -l:libframetap-recorder.so)
  target_link_options(${target} PRIVATE -nostdlib LINKER:-z,now LINKER:-z,defs)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME frametap-${library}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/frametap
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH $ORIGIN)
  install(TARGETS ${target} DESTINATION lib/frametap)
endforeach()
