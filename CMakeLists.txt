cmake_minimum_required(VERSION 3.25)
project(sbx VERSION 0.1.0 LANGUAGES CXX)

option(SBX_WARNINGS_AS_ERRORS "Fail on any compiler warning" OFF)
# Not for what is shipped: with it, GCC 12 optimises differently and warns wrongly, and a missing include goes unseen.
option(SBX_PRECOMPILE_ROOMS "Precompile the headers that most of the product's files include" OFF)
option(SBX_UNITY "Compile each folder as one unit" ON)
set(SBX_SANITIZE "" CACHE STRING "The sanitizers to build with, as -fsanitize takes them")

include(cmake/toolchain.cmake)
include(cmake/embed.cmake)
include(cmake/precompiled_headers.cmake)
if(CMAKE_CROSSCOMPILING)
  include(cmake/cross_libraries.cmake)
else()
  include(cmake/libraries.cmake)
endif()

# One target for each room. A room links only the rooms that it may include.
add_subdirectory(policy)
add_subdirectory(protocol)
add_subdirectory(platform)
add_subdirectory(daemon)
add_subdirectory(client)
add_subdirectory(packaging)
if(SBX_PRECOMPILE_ROOMS)
  sbx_precompile(precompiled_for_rooms FOLDERS policy protocol platform daemon client)
endif()

enable_testing()
add_subdirectory(tests EXCLUDE_FROM_ALL)
