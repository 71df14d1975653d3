# Runs before anything is installed, so that a refusal leaves no half of an installation.
foreach(folder bin include/sbx lib/sbx lib/cmake/sbx share/doc/sbx share/man/man1 share/man/man5
               share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d)
  set(nearest "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${folder}")
  cmake_path(ABSOLUTE_PATH nearest NORMALIZE)
  while(NOT EXISTS "${nearest}")
    cmake_path(GET nearest PARENT_PATH nearest)
  endwhile()
  execute_process(COMMAND test -w "${nearest}" RESULT_VARIABLE unwritable)
  if(unwritable OR NOT IS_DIRECTORY "${nearest}")
    message(FATAL_ERROR "Nothing was installed, because this is no folder that you may write:\n  ${nearest}\n"
                        "Choose a prefix of your own, or install as root what you have built:\n"
                        "  ./dev install ~/.local\n"
                        "  sudo cmake --install build --prefix '${CMAKE_INSTALL_PREFIX}'\n")
  endif()
endforeach()
