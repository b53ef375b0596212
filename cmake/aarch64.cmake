# Cross-builds for aarch64 with GCC 11. FRAMETAP_ARM_ROOT holds the libraries for Arm; scripts/test-arm fills it.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc-11)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++-11)

get_filename_component(FRAMETAP_ARM_ROOT ${CMAKE_CURRENT_LIST_DIR}/../build-arm/root ABSOLUTE)
set(CMAKE_CROSSCOMPILING_EMULATOR ${FRAMETAP_ARM_ROOT}/../qemu -L ${FRAMETAP_ARM_ROOT})
set(CMAKE_SKIP_INSTALL_RPATH ON)
set(libraries ${FRAMETAP_ARM_ROOT}/usr/lib/aarch64-linux-gnu)
set(CMAKE_LIBRARY_PATH ${libraries})
set(fmt_DIR ${libraries}/cmake/fmt)
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig:/usr/share/pkgconfig)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${libraries} -Wl,-rpath-link,${libraries}:${FRAMETAP_ARM_ROOT}/lib/aarch64-linux-gnu")
