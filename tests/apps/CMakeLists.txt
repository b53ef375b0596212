# The programs that the end-to-end tests profile. Unoptimised, so that each call is made as it is written.
add_compile_options(-O0)
link_libraries(Threads::Threads ${CMAKE_DL_LIBS})

foreach(name IN ITEMS first second)
  add_library(driver_${name} SHARED driver.cpp)
  target_compile_definitions(driver_${name} PRIVATE DRIVER_NAME="${name}")
  target_link_options(driver_${name} PRIVATE LINKER:-Bsymbolic-functions)
  add_library(plugin_${name} MODULE plugin.cpp)
  target_link_libraries(plugin_${name} PRIVATE driver_${name})
endforeach()

add_library(interposer MODULE interposer.cpp)

# Found only through the RUNPATH of `opener`, which is found only by its path.
add_library(tucked_away MODULE tucked_away.cpp)
set_target_properties(tucked_away PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tucked)
add_library(opener MODULE opener.cpp)
set_target_properties(opener PROPERTIES BUILD_RPATH "$ORIGIN/tucked")

add_executable(lookups lookups.cpp)

add_library(script OBJECT script.cpp)

foreach(name IN ITEMS play interruptions processes os_calls scribbler control_loop)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE driver_first)
endforeach()

target_link_libraries(play PRIVATE script)

add_executable(play_bind_now play.cpp)
target_link_libraries(play_bind_now PRIVATE driver_first script)
target_compile_options(play_bind_now PRIVATE -fno-plt)
target_link_options(play_bind_now PRIVATE LINKER:-z,now)

add_executable(greeter_static greeter.cpp)
target_link_options(greeter_static PRIVATE -static)

add_subdirectory(render)
add_subdirectory(vulkan)
add_subdirectory(annotations)
add_subdirectory(stacks)
add_subdirectory(libraries)
# An emulator has only the scripted drivers.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

foreach(sanitizer IN ITEMS address thread)
  add_executable(play_${sanitizer} play.cpp script.cpp)
  target_link_libraries(play_${sanitizer} PRIVATE driver_first)
  target_compile_options(play_${sanitizer} PRIVATE -fsanitize=${sanitizer})
  target_link_options(play_${sanitizer} PRIVATE -fsanitize=${sanitizer})
endforeach()

# The same drawing on Mesa, through each library that an app may link.
foreach(library IN ITEMS GL OpenGL GLESv2 GLESv1_CM epoxy)
  add_executable(pixels_${library} pixels.cpp)
  target_compile_definitions(pixels_${library} PRIVATE THROUGH_${library})
  target_link_libraries(pixels_${library} PRIVATE ${library})
  if(NOT library STREQUAL epoxy)
    target_link_libraries(pixels_${library} PRIVATE EGL)
  endif()
endforeach()

add_subdirectory(check)
add_subdirectory(devices)
add_subdirectory(tracy)

add_executable(toil toil.cpp)
target_include_directories(toil PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(toil PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
