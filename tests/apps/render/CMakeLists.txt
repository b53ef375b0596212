# One renderer, on the scripted GPU and on Mesa.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
add_library(scripted_gpu SHARED scripted_gl.cpp scripted_display.cpp)
target_include_directories(scripted_gpu SYSTEM PUBLIC ${display_headers_INCLUDE_DIRS})
target_link_options(scripted_gpu PRIVATE LINKER:-Bsymbolic-functions)
# The benchmark times frames on it.
target_compile_options(scripted_gpu PRIVATE -O2)

add_library(faults STATIC faults.cpp)
target_include_directories(faults PUBLIC . ..)
add_library(renderer OBJECT render.cpp)
target_link_libraries(renderer PUBLIC faults)

add_executable(render_scripted on_scripted.cpp)
target_link_libraries(render_scripted PRIVATE renderer script scripted_gpu)

enable_language(C)
pkg_check_modules(windows REQUIRED IMPORTED_TARGET wayland-client wayland-egl x11 xcb xcb-present xcb-randr)
pkg_get_variable(protocols wayland-protocols pkgdatadir)
set(xdg_shell ${protocols}/stable/xdg-shell/xdg-shell.xml)
add_custom_command(
  OUTPUT xdg-shell.h xdg-shell.c
  COMMAND wayland-scanner client-header ${xdg_shell} xdg-shell.h
  COMMAND wayland-scanner private-code ${xdg_shell} xdg-shell.c
  VERBATIM)
add_library(windows STATIC windows.cpp xdg-shell.c xdg-shell.h)
target_include_directories(windows SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(windows PUBLIC PkgConfig::windows)

if(NOT CMAKE_CROSSCOMPILING)
  add_executable(render_mesa on_mesa.cpp)
  target_link_libraries(render_mesa PRIVATE renderer script windows EGL OpenGL)
endif()
