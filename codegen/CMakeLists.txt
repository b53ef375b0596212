set(out ${PROJECT_BINARY_DIR}/generated)
set(wrappers ${out}/gl_exports.cpp ${out}/gl_stubs.cpp ${out}/os_exports.cpp ${out}/vulkan_entries.cpp
  ${out}/library_exports.cpp)
file(GLOB inputs CONFIGURE_DEPENDS *.py templates/*)

add_custom_command(
  OUTPUT ${wrappers} ${out}/function_table.inc ${out}/memory_calls.inc ${out}/object_calls.inc ${out}/exports.map
         ${out}/library_table.inc
  COMMAND ${FRAMETAP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py --registry ${FRAMETAP_KHRONOS_DIR}
          --include ${FRAMETAP_GL_INCLUDE_DIR} --vulkan ${FRAMETAP_VULKAN_REGISTRY}
          --machine ${CMAKE_SYSTEM_PROCESSOR} --output ${out}
  DEPENDS ${inputs} ${FRAMETAP_KHRONOS_DIR}/gl.xml ${FRAMETAP_KHRONOS_DIR}/glx.xml ${FRAMETAP_GL_INCLUDE_DIR}/GL/glext.h
          ${FRAMETAP_VULKAN_REGISTRY}
  COMMENT "Generating the wrappers"
  VERBATIM)
add_custom_target(frametap_codegen DEPENDS ${wrappers})

set(FRAMETAP_GENERATED_DIR ${out} PARENT_SCOPE)
set(FRAMETAP_GENERATED_WRAPPERS ${wrappers} PARENT_SCOPE)
