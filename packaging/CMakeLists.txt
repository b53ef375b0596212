# What is installed, and the Debian package. The program finds its files relative to itself, so a prefix can be moved.

# A wheel brings libraries of its own. The older kind of search path reaches those that they need in turn.
set_target_properties(frametap PROPERTIES
  INSTALL_RPATH "$ORIGIN/../libexec/frametap/libraries"
  INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET frametap APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)

install(TARGETS frametap DESTINATION bin)
install(TARGETS frametap_recorder DESTINATION lib/frametap)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/frametap/vulkan DESTINATION lib/frametap)
install(DIRECTORY ../include/frametap DESTINATION include)
install(DIRECTORY ../python/frametap DESTINATION lib/python3/dist-packages PATTERN __pycache__ EXCLUDE)
install(FILES completion/frametap.bash DESTINATION share/bash-completion/completions RENAME frametap)
install(FILES completion/frametap.zsh DESTINATION share/zsh/site-functions RENAME _frametap)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/frametap)
install(FILES ../LICENSE DESTINATION share/doc/frametap RENAME copyright)
install(DIRECTORY ../docs ../examples ../skills DESTINATION share/doc/frametap)

# The page is made from the program's own help, so a cross-build has one only with an emulator.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(
    OUTPUT frametap.1.gz
    COMMAND ${FRAMETAP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/man_page.py frametap.1.gz
            ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:frametap>
    DEPENDS frametap man_page.py frametap.1.j2
    VERBATIM)
  add_custom_target(man_page ALL DEPENDS frametap.1.gz)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/frametap.1.gz DESTINATION share/man/man1)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The frametap authors")
set(CPACK_PACKAGE_DESCRIPTION
  "It says in plain tables what each call costs, what the GPU did, why a frame\nwas slow, and whether a change really helped.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian_layout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For display times. They are loaded at run time, so that a server without them can still read captures.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdw1, libxau6, libxcb-present0, libxcb-randr0, libwayland-client0")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS python3)
include(CPack)
