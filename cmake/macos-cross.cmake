# A toolchain file: builds for a Mac with zig, on Debian. `./dev cross` uses it, and sets SBX_ZIG.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

# CMake wants a tool to be one word.
function(sbx_zig_tool variable name words)
  set(script ${CMAKE_BINARY_DIR}/tools/${name})
  file(CONFIGURE OUTPUT ${script} CONTENT "#!/bin/sh\nexec '$ENV{SBX_ZIG}' ${words} \"$@\"\n" @ONLY)
  file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(${variable} ${script} CACHE FILEPATH "")
endfunction()

if(DEFINED ENV{SBX_ZIG})
  sbx_zig_tool(CMAKE_CXX_COMPILER zig-clang++ "c++ -target aarch64-macos.13.3 -fno-sanitize=undefined -g0")
  sbx_zig_tool(CMAKE_AR zig-ar ar)
  sbx_zig_tool(CMAKE_RANLIB zig-ranlib ranlib)
endif()
# zig has a cache of its own, which unlike ccache copes with clang's precompiled headers.
set(CMAKE_CXX_COMPILER_LAUNCHER "")
# CMake insists on it, but nothing is installed.
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "")
