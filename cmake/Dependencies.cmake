# Everything comes from the distribution's packages; scripts/packages lists them.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_path(FRAMETAP_BOOST_DIR boost/math/distributions/students_t.hpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_path(FRAMETAP_PROTOZERO_DIR protozero/pbf_writer.hpp REQUIRED)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_path(FRAMETAP_TOML11_DIR toml.hpp REQUIRED)
# Only their headers: the libraries are loaded at run time, so that frametap runs where there is no display.
pkg_check_modules(display_headers REQUIRED
  libdrm vulkan>=1.3 wayland-client wayland-egl-backend x11 xau xcb xcb-present xcb-randr)

find_path(FRAMETAP_LIBDW_DIR elfutils/libdw.h REQUIRED)

# The distribution's interpreter comes first: it is the one that sees the packaged Jinja.
find_program(FRAMETAP_PYTHON python3 HINTS /usr/bin REQUIRED)
find_path(FRAMETAP_KHRONOS_DIR gl.xml PATHS /usr/share/khronos-api REQUIRED)
find_file(FRAMETAP_VULKAN_REGISTRY vk.xml PATHS /usr/share/vulkan/registry REQUIRED)
find_path(FRAMETAP_GL_INCLUDE_DIR GLES2/gl2ext.h PATHS /usr/include REQUIRED)
