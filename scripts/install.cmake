# What `cmake --install` puts in place, and the Debian package that CPack makes of it.

include(GNUInstallDirs)
install(TARGETS dayferry)
install(FILES docs/dayferry.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES scripts/completion/dayferry.bash
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME dayferry)
install(FILES scripts/completion/dayferry.zsh
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _dayferry)
install(DIRECTORY docs examples TYPE DOC
    PATTERN dayferry.1 EXCLUDE PATTERN __pycache__ EXCLUDE)

# The libssh2 that build-libssh2.sh makes is linked statically, so its notices go with the program.
if(EXISTS ${DAYFERRY_DEPS}/lib/libssh2.a)
    file(GLOB notices ${DAYFERRY_DEPS}/libssh2-source/libssh2-*/debian/copyright)
    install(FILES ${DAYFERRY_DEPS}/share/doc/libssh2/COPYING ${notices}
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/libssh2)
endif()

set(CPACK_GENERATOR DEB)
# Naming the one component spares the install_manifest.txt of a real installation.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} Unspecified /)
set(CPACK_PACKAGE_CONTACT "dayferry maintainers <dayferry@example.org>" CACHE STRING
    "The Maintainer field of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_PACKAGE_DESCRIPTION
    "dayferry finds each day's files by a date pattern, expands date ranges into
daily rows, and publishes partitioned outputs, each once and whole.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian-layout.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openssh-client)
include(CPack)
