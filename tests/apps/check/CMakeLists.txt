# Drivers that lie in chosen ways, to show that each row of `frametap check` can fail.
add_library(lying_egl SHARED lying_egl.cpp)
set_target_properties(lying_egl PROPERTIES OUTPUT_NAME EGL SOVERSION 1)

add_library(lying_vulkan MODULE lying_vulkan.cpp)
target_link_options(lying_vulkan PRIVATE LINKER:-z,nodelete)
set_target_properties(lying_vulkan PROPERTIES BUILD_RPATH "$ORIGIN/../vulkan")
file(GENERATE OUTPUT lying.json CONTENT
  [[{"file_format_version": "1.0.0", "ICD": {"library_path": "./liblying_vulkan.so", "api_version": "1.3.0"}}]])
