add_library(broken_driver MODULE broken_driver.cpp)
add_library(scripted_nvml SHARED scripted_nvml.cpp)
set_target_properties(scripted_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
