# Everything that is installed. The layout is fixed, so that the tree can be moved and `uninstall` knows it.
# Nothing goes to share/sbx: under ~/.local that is the daemon's data folder, which must be private.
install(SCRIPT check_prefix.cmake)

# CMake removes a file and then writes the new one. A daemon may start at any moment, so the programs are
# written elsewhere and then renamed.
install(CODE [[file(REMOVE_RECURSE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/.sbx-new")]])
install(TARGETS ${sbx_programs} DESTINATION bin/.sbx-new)
install(SCRIPT rename_programs.cmake)
install(PROGRAMS uninstall DESTINATION lib/sbx)

# The client library, with the folders that it uses.
function(sbx_install_library target)
  get_target_property(name ${target} EXPORT_NAME)
  if(name)
    return()
  endif()
  string(REPLACE sbx_ "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${target} INTERFACE cxx_std_20)
  install(TARGETS ${target} EXPORT sbx DESTINATION lib/sbx INCLUDES DESTINATION include/sbx)
  get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
  list(FILTER libraries INCLUDE REGEX ^sbx_)
  foreach(library IN LISTS libraries)
    sbx_install_library(${library})
  endforeach()
endfunction()
sbx_install_library(sbx_client)
install(DIRECTORY ../policy ../protocol DESTINATION include/sbx
        FILES_MATCHING PATTERN *.hpp PATTERN import EXCLUDE PATTERN profiles EXCLUDE)
install(FILES ../client/client.hpp ../client/remote_run.hpp DESTINATION include/sbx/client)
install(FILES ../platform/posix/fd.hpp ../platform/posix/process.hpp DESTINATION include/sbx/platform/posix)
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_SYSROOT)
  include(CMakePackageConfigHelpers)
  configure_file(sbx-config.cmake.in sbx-config.cmake @ONLY)
  write_basic_package_version_file(sbx-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(EXPORT sbx NAMESPACE sbx:: FILE sbx-targets.cmake DESTINATION lib/cmake/sbx)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sbx-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/sbx-config-version.cmake
          DESTINATION lib/cmake/sbx)
endif()

# The tests build the example against an installed tree. This target gives the linter its flags.
add_executable(sbx-example EXCLUDE_FROM_ALL example/main.cpp)
target_link_libraries(sbx-example PRIVATE sbx_client)
target_compile_definitions(sbx-example PRIVATE SBX_PROGRAMS_DIR="bin")

# The manual, laid out as in the source so that its links hold.
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../SECURITY.md ../LICENSE copyright DESTINATION share/doc/sbx)
install(DIRECTORY ../docs DESTINATION share/doc/sbx PATTERN examples EXCLUDE PATTERN make-picture EXCLUDE)
file(GLOB examples CONFIGURE_DEPENDS ../docs/examples/*)
install(PROGRAMS ${examples} DESTINATION share/doc/sbx/docs/examples)
install(DIRECTORY example/ DESTINATION share/doc/sbx/examples/client)
install(FILES ../policy/policy.schema.json DESTINATION share/doc/sbx/policy)
install(FILES ../protocol/openrpc.json DESTINATION share/doc/sbx/protocol)

foreach(page sbxd.1 sbx-warden.1 sbx-policy.5)
  configure_file(man/${page} ${page} @ONLY)
  string(REGEX MATCH ".$" section ${page})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION share/man/man${section})
endforeach()
if(LINUX)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sbx-warden.1 DESTINATION share/man/man1 RENAME sbx-bubblewrap.1)
endif()

# Installs what sbxctl prints for the given words.
function(sbx_install_printed folder name)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/printed/${name})
  add_custom_command(OUTPUT ${file} COMMAND sbxctl ${ARGN} > ${file} DEPENDS sbxctl VERBATIM)
  add_custom_target(print-${name} ALL DEPENDS ${file})
  install(FILES ${file} DESTINATION ${folder})
endfunction()
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_SYSROOT)
  sbx_install_printed(share/man/man1 sbxctl.1 manual)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/printed/sbxctl.1 DESTINATION share/man/man1 RENAME sbx-top.1)
  sbx_install_printed(share/bash-completion/completions sbxctl completion bash)
  sbx_install_printed(share/zsh/site-functions _sbxctl completion zsh)
  sbx_install_printed(share/fish/vendor_completions.d sbxctl.fish completion fish)
endif()
