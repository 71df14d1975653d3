cmake_minimum_required(VERSION 3.25)
project(sbx VERSION 0.2.0 LANGUAGES CXX)

option(SBX_WARNINGS_AS_ERRORS "Fail on any compiler warning" OFF)
option(SBX_UNITY "Compile each folder as one unit" ON)
set(SBX_SANITIZE "" CACHE STRING "The sanitizers to build with, as -fsanitize takes them")

include(cmake/toolchain.cmake)
include(cmake/embed.cmake)
include(cmake/precompiled_headers.cmake)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_SYSROOT)
  include(cmake/cross_libraries.cmake)
else()
  include(cmake/libraries.cmake)
endif()

include(cmake/folder_targets.cmake)
include(cmake/programs.cmake)
add_subdirectory(packaging)
sbx_precompile(precompiled_for_product)

enable_testing()
add_subdirectory(tests EXCLUDE_FROM_ALL)
