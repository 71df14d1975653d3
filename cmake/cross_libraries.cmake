# The libraries for a cross build, made from this machine's headers alone. Only theirs are linked into a
# folder, so that no header of this machine's C library can stand in for one that the target lacks.
set(folder ${PROJECT_BINARY_DIR}/libraries)
file(MAKE_DIRECTORY ${folder}/include)
foreach(name boost catch2 CLI curses.h ncurses_dll.h unctrl.h dtl fmt spdlog seccomp.h seccomp-syscalls.h sqlite3.h toml++)
  file(CREATE_LINK /usr/include/${name} ${folder}/include/${name} SYMBOLIC)
endforeach()
# OpenSSL's headers lie in two folders.
file(MAKE_DIRECTORY ${folder}/include/openssl)
file(GLOB headers /usr/include/openssl/*.h /usr/include/x86_64-linux-gnu/openssl/*.h)
file(COPY ${headers} DESTINATION ${folder}/include/openssl)
include_directories(SYSTEM ${folder}/include)

foreach(name Catch2::Catch2 CLI11::CLI11 OpenSSL::Crypto OpenSSL::SSL PkgConfig::seccomp spdlog::spdlog SQLite::SQLite3 Threads::Threads)
  add_library(${name} INTERFACE IMPORTED)
endforeach()
target_compile_definitions(spdlog::spdlog INTERFACE SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)

foreach(name json url)
  file(CONFIGURE OUTPUT ${folder}/${name}.cpp CONTENT "#include <boost/${name}/src.hpp>\n")
  add_library(boost_${name} STATIC ${folder}/${name}.cpp)
  add_library(Boost::${name} ALIAS boost_${name})
endforeach()

if(APPLE)
  # SQLite is part of macOS. The linker needs only a list of its functions.
  file(READ /usr/include/sqlite3.h header)
  string(REGEX MATCHALL "sqlite3_[a-z0-9_]+\\(" functions "${header}")
  list(REMOVE_DUPLICATES functions)
  list(TRANSFORM functions REPLACE "(.+)\\(" "_\\1")
  list(JOIN functions ", " symbols)
  file(CONFIGURE OUTPUT ${folder}/libsqlite3.tbd CONTENT [[--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: '/usr/lib/libsqlite3.dylib'
exports:
  - targets: [ arm64-macos ]
    symbols: [ @symbols@ ]
...
]] @ONLY)
  # A Mac has OpenSSL from Homebrew. Here its functions stay unresolved, and so do ncurses's.
  target_link_options(OpenSSL::Crypto INTERFACE -Wl,-undefined,dynamic_lookup)
  set(curses_library -Wl,-undefined,dynamic_lookup)
  target_link_directories(SQLite::SQLite3 INTERFACE ${folder})
  target_link_libraries(SQLite::SQLite3 INTERFACE sqlite3)
endif()
