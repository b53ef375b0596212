add_subdirectory(apps)

find_package(GTest REQUIRED)
find_library(FRAMETAP_RAPIDCHECK rapidcheck REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE frametap_collect frametap_compare frametap_devices frametap_export
  GTest::gtest_main ${FRAMETAP_RAPIDCHECK} dw elf)
target_compile_options(unit_tests PRIVATE -O0)
frametap_sanitize(unit_tests)
frametap_batch(unit_tests)

add_executable(calibration calibration/calibration_test.cpp)
target_link_libraries(calibration PRIVATE frametap_compare GTest::gtest_main)
target_compile_options(calibration PRIVATE -O1)
frametap_sanitize(calibration)

add_subdirectory(fuzz)
