# Built as users build their releases, and with debug data.
add_compile_options(-O2 -g -fomit-frame-pointer)
include_directories(${PROJECT_SOURCE_DIR}/include)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)

add_executable(stalls stalls.cpp)
# A fiber has no room for the dynamic linker.
target_link_options(stalls PRIVATE LINKER:-z,now)
add_executable(teams teams.cpp)
target_link_libraries(teams PRIVATE Threads::Threads)
add_executable(signal_uses signal_uses.cpp)
foreach(name IN ITEMS first second)
  add_library(worker_${name} MODULE worker.cpp)
  target_compile_definitions(worker_${name} PRIVATE WORK=work_of_${name})
endforeach()
