# A toolchain file: builds all of sbx against Debian's arm64 libraries. `./dev` unpacks them, and sets SBX_ARM64_ROOT.
include(${CMAKE_CURRENT_LIST_DIR}/linux-arm64-cross.cmake)
set(SBX_ARM64_ROOT $ENV{SBX_ARM64_ROOT} CACHE PATH "Debian's packages for arm64, unpacked")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SBX_ARM64_ROOT)
set(CMAKE_SYSROOT ${SBX_ARM64_ROOT})
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
# sbxctl prints its own manual page and completions.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_SYSROOT})
