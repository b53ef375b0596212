pkg_check_modules(gles REQUIRED IMPORTED_TARGET egl glesv2)

add_executable(call_loop call_loop.cpp)
target_link_libraries(call_loop PRIVATE PkgConfig::gles)
# uftrace sees only calls that go through the procedure linkage table.
target_link_options(call_loop PRIVATE LINKER:-z,lazy)

add_executable(frame_loop frame_loop.cpp)
target_link_libraries(frame_loop PRIVATE PkgConfig::gles)

add_library(floor MODULE floor.cpp)
target_link_libraries(floor PRIVATE frametap_wire ${CMAKE_DL_LIBS})
target_compile_options(floor PRIVATE -O2 -ftls-model=initial-exec)
