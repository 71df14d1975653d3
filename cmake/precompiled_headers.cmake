# For the cross build for macOS, which takes a quarter of the time with these, and for builds with sanitizers.
function(sbx_precompiled name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/${name}.cpp)
  set(headers algorithm chrono functional map memory optional set string variant vector boost/json.hpp ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${name} PRIVATE ${headers})
  # zig may take the result from its cache, when the list has been written anew.
  target_compile_options(${name} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  target_link_libraries(${name} PRIVATE Boost::json)
endfunction()

function(sbx_use_precompiled name)
  foreach(folder IN LISTS ARGN)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    list(FILTER targets INCLUDE REGEX "^sbx")
    # It includes Catch with settings of its own.
    list(REMOVE_ITEM targets sbx_test_main)
    if(LINUX)
      # Programs get -fPIE, where libraries get -fPIC.
      list(REMOVE_ITEM targets sbxd sbxctl sbx-warden)
    endif()
    foreach(target IN LISTS targets)
      target_precompile_headers(${target} REUSE_FROM ${name})
    endforeach()
    # clang-tidy reads these with the same flags, and cannot load another compiler's precompiled header.
    file(GLOB_RECURSE sources ${folder}/*.cpp)
    list(FILTER sources INCLUDE REGEX "/darwin/[^/]+$")
    set_source_files_properties(${sources} DIRECTORY ${folder} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  endforeach()
endfunction()

sbx_precompiled(precompiled_for_rooms)
sbx_use_precompiled(precompiled_for_rooms policy protocol platform daemon client)
if(NOT SBX_SANITIZE)
  sbx_precompiled(precompiled_for_tests catch2/catch.hpp)
  sbx_use_precompiled(precompiled_for_tests tests)
endif()
