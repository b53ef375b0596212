# One renderer, on the scripted GPU and on Mesa.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
add_library(scripted_gpu SHARED scripted_gl.cpp scripted_display.cpp scripted_streams.cpp scripted_waits.cpp)
target_include_directories(scripted_gpu SYSTEM PUBLIC ${display_headers_INCLUDE_DIRS})
target_link_options(scripted_gpu PRIVATE LINKER:-Bsymbolic-functions)
# The benchmark times frames on it.
target_compile_options(scripted_gpu PRIVATE -O2)

add_library(faults STATIC faults.cpp)
target_include_directories(faults PUBLIC . ..)
add_library(renderer OBJECT render.cpp objects.cpp)
target_link_libraries(renderer PUBLIC faults)

enable_language(C)
pkg_check_modules(windows REQUIRED IMPORTED_TARGET wayland-client wayland-egl x11 xcb xcb-present xcb-randr)
pkg_get_variable(protocols wayland-protocols pkgdatadir)
foreach(protocol xdg-shell presentation-time)
  set(description ${protocols}/stable/${protocol}/${protocol}.xml)
  add_custom_command(
    OUTPUT ${protocol}.h ${protocol}.c
    COMMAND wayland-scanner client-header ${description} ${protocol}.h
    COMMAND wayland-scanner private-code ${description} ${protocol}.c
    VERBATIM)
endforeach()
add_library(windows STATIC windows.cpp xdg-shell.c xdg-shell.h presentation-time.c presentation-time.h)
target_include_directories(windows SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(windows PUBLIC PkgConfig::windows)

add_executable(render_scripted on_scripted.cpp jetson.cpp late_commits.cpp)
target_link_libraries(render_scripted PRIVATE renderer script scripted_gpu windows)

if(NOT CMAKE_CROSSCOMPILING)
  add_executable(render_mesa on_mesa.cpp)
  target_link_libraries(render_mesa PRIVATE renderer script windows EGL OpenGL)
endif()
