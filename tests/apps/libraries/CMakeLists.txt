# Programs and scripted drivers for CUDA and the video libraries. The tests compile those for OpenCL, MPI, OpenMP and
# OpenACC themselves, since each is built in several ways.
include_directories(.. ${PROJECT_SOURCE_DIR}/include)

add_library(scripted_codecs SHARED scripted_codecs.cpp)
add_executable(codecs codecs.cpp)
target_link_libraries(codecs PRIVATE scripted_codecs)

if(FRAMETAP_CUDA_DIRS AND FRAMETAP_NVTX_DIR)
  include_directories(SYSTEM ${FRAMETAP_CUDA_DIRS} ${FRAMETAP_NVTX_DIR})
  add_library(scripted_cuda SHARED scripted_cuda.cpp)
  set_target_properties(scripted_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY cuda)
  target_link_options(scripted_cuda PRIVATE LINKER:-Bsymbolic)
  add_library(scripted_cupti SHARED scripted_cupti.cpp)
  set_target_properties(scripted_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 12 LIBRARY_OUTPUT_DIRECTORY cupti)
  target_link_libraries(scripted_cupti PRIVATE scripted_cuda)
  add_executable(cuda_app cuda_app.cpp)
  target_link_libraries(cuda_app PRIVATE script)
  add_executable(cuda_events cuda_events.cpp)
  add_library(cupti_layout OBJECT cupti_layout.cpp)
  target_include_directories(cupti_layout PRIVATE ${PROJECT_SOURCE_DIR}/src)
endif()
