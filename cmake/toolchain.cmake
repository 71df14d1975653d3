set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# cmake/programs.cmake gives -O2 to the folders where it shows.
set(CMAKE_CXX_FLAGS_RELEASE "-O1")
# On macOS all code is position-independent anyway.
if(LINUX)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  include(CheckPIESupported)
  check_pie_supported()
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # With relative paths, a checkout in another folder finds the same results. Going by the compiler's list of
  # dependencies spares each miss a run of the preprocessor.
  set(ccache_settings CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1)
  # ccache needs both to cope with a precompiled header. Clang's holds absolute paths, so it must not be shared.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    list(APPEND ccache_settings CCACHE_SLOPPINESS=pch_defines,time_macros)
    add_compile_options(-fpch-preprocess)
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env ${ccache_settings} ${CCACHE})
endif()

# A folder's files need not wait for the folders below it to be archived, and a cross build can leave those out.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(SBX_VERSION="${PROJECT_VERSION}" _GLIBCXX_ASSERTIONS)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast
                    -fstack-protector-strong)
if(APPLE)
  add_link_options(LINKER:-dead_strip)
else()
  add_compile_options(-fstack-clash-protection -ffunction-sections -fdata-sections)
  add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack,--gc-sections,--as-needed)
endif()
# GCC 12 sees overlapping and overlong copies in its own std::string (GCC bug 105329), and in a unit made of
# several source files it takes each for a header.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-array-bounds;-Wno-subobject-linkage>")
if(SBX_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

if(SBX_SANITIZE)
  include(cmake/sanitizers.cmake)
else()
  add_compile_options($<$<CONFIG:Release>:-U_FORTIFY_SOURCE> $<$<CONFIG:Release>:-D_FORTIFY_SOURCE=3>)
endif()
