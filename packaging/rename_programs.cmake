# Each name holds a whole program at every moment, and one that is running keeps its old file.
set(bin "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin")
file(GLOB programs RELATIVE "${bin}/.sbx-new" "${bin}/.sbx-new/*")
foreach(program IN LISTS programs)
  file(RENAME "${bin}/.sbx-new/${program}" "${bin}/${program}")
endforeach()
file(REMOVE_RECURSE "${bin}/.sbx-new")
list(TRANSFORM CMAKE_INSTALL_MANIFEST_FILES REPLACE "/\\.sbx-new/" "/")
