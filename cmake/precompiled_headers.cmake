# Most of a file's time goes into the same headers.

# sbx_precompile(NAME HEADERS ... LIBRARIES ...) serves the targets of the CMakeLists.txt that calls it.
function(sbx_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "HEADERS;LIBRARIES")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  set(headers algorithm chrono deque functional list map memory mutex optional ranges set span string thread variant
              vector boost/json.hpp ${given_HEADERS})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${name} PRIVATE ${headers})
  # zig may take the result from its cache, when the list has been written anew.
  target_compile_options(${name} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  target_link_libraries(${name} PRIVATE Boost::json ${given_LIBRARIES})

  get_directory_property(targets BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^sbx")
  # These have other settings: Catch's own, none of Boost's, or -fPIE where libraries get -fPIC.
  list(REMOVE_ITEM targets sbx_test_main sbx_sanitizer_options ${sbx_programs})
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    if(sources)
      target_precompile_headers(${target} REUSE_FROM ${name})
    endif()
    # clang-tidy reads these with the same flags, and cannot load zig's precompiled header.
    list(FILTER sources INCLUDE REGEX "/darwin/[^/]+$")
    set_source_files_properties(${sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  endforeach()
endfunction()
