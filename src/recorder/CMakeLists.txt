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
  -include ${CMAKE_CURRENT_SOURCE_DIR}/core/old_glibc.h
  # Distributions turn these on. They would call into libraries, or part the symbol versions from their functions.
  -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS -fno-stack-protector -fno-lto
  # Any other model calls into the dynamic linker, which is slower and may allocate.
  -ftls-model=initial-exec
  # Exceptions and thread cancellation unwind through the wrappers.
  -fasynchronous-unwind-tables
  # No loop may turn into a call to strlen or memcpy, which a sanitizer may intercept before it is ready.
  -fno-builtin)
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
