# One Vulkan renderer, on the scripted driver and on lavapipe.
add_library(scripted_vulkan MODULE scripted_devices.cpp scripted_commands.cpp scripted_queues.cpp scripted_swapchains.cpp)
# The loader closes a driver after each look at it, which would set its clock and its counts back.
target_link_options(scripted_vulkan PRIVATE LINKER:-z,nodelete)
file(GENERATE OUTPUT scripted.json CONTENT
  [[{"file_format_version": "1.0.0", "ICD": {"library_path": "./libscripted_vulkan.so", "api_version": "1.3.0"}}]])

foreach(stage IN ITEMS vert frag comp)
  add_custom_command(
    OUTPUT scene.${stage}.h
    COMMAND glslangValidator --quiet -V --vn scene_${stage} -o scene.${stage}.h ${CMAKE_CURRENT_SOURCE_DIR}/scene.${stage}
    DEPENDS scene.${stage}
    VERBATIM)
endforeach()
add_executable(render_vulkan memory.cpp renderer.cpp scene.cpp submissions.cpp commands.cpp swapchains.cpp
  scene.vert.h scene.frag.h scene.comp.h)
target_include_directories(render_vulkan SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(render_vulkan PRIVATE script faults windows vulkan)
set_target_properties(render_vulkan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
