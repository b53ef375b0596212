# Applies FRAMETAP_SANITIZE to a target that runs in frametap's own process.
function(frametap_sanitize target)
  if(FRAMETAP_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${FRAMETAP_SANITIZE} -fno-sanitize-recover=all)
    if(FRAMETAP_SANITIZE_EXCEPT)
      target_compile_options(${target} PRIVATE -fno-sanitize=${FRAMETAP_SANITIZE_EXCEPT})
    endif()
    target_link_options(${target} PUBLIC -fsanitize=${FRAMETAP_SANITIZE})
  endif()
endfunction()

# Compiles a target's sources in batches, so that each does not parse and optimise the same templates again. Their
# private names must therefore differ. A debug build keeps them apart, to rebuild faster. Larger batches take less time
# in all, but more memory than a small board has.
function(frametap_batch target)
  if(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
    if(FRAMETAP_PRECOMPILE)
      set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 36)
    endif()
    # GCC takes an included source for a header.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
endfunction()

# frametap_folder(PATH [WITH_SUBFOLDERS] USES targets... LIBRARIES targets...) makes the library for
# one folder of src/. import/tracy becomes frametap_import_tracy.
function(frametap_folder folder)
  cmake_parse_arguments(ARG WITH_SUBFOLDERS "" "USES;LIBRARIES" ${ARGN})
  string(REPLACE "/" "_" name ${folder})
  if(ARG_WITH_SUBFOLDERS)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  else()
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  endif()
  list(TRANSFORM ARG_USES PREPEND frametap_)
  add_library(frametap_${name} STATIC ${sources})
  target_include_directories(frametap_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(frametap_${name} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})
  frametap_sanitize(frametap_${name})
  frametap_batch(frametap_${name})
  if(FRAMETAP_PRECOMPILE AND name STREQUAL base)
    target_precompile_headers(frametap_base PRIVATE <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory>
      <optional> <ranges> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h> <nlohmann/json.hpp>)
  elseif(FRAMETAP_PRECOMPILE)
    target_precompile_headers(frametap_${name} REUSE_FROM frametap_base)
  endif()
endfunction()

# Gives a target "assets.inc", which has each file of a folder as a string: page.css becomes page_css.
function(frametap_embed target folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(strings "")
  foreach(path IN LISTS files)
    get_filename_component(name ${path} NAME)
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${path} text)
    string(APPEND strings "inline constexpr std::string_view ${name} = R\"asset(${text})asset\";\n")
  endforeach()
  file(CONFIGURE OUTPUT ${target}/assets.inc CONTENT "@strings@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target})
endfunction()
