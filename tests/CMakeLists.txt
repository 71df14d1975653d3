if(SBX_SANITIZE MATCHES fuzzer)
  include(fuzz/fuzz.cmake)
  return()
endif()

foreach(version 2.13 3)
  if(NOT TARGET Catch2::Catch2)
    find_package(Catch2 ${version} CONFIG QUIET)
  endif()
endforeach()
if(NOT TARGET Catch2::Catch2)
  add_custom_target(tests COMMAND ${CMAKE_COMMAND} -E echo "The tests need Catch2; run ./dev test" COMMAND false)
  return()
endif()
if(CMAKE_CROSSCOMPILING)
  # The tests are built, but cannot be asked for their names.
  function(catch_discover_tests)
  endfunction()
else()
  include(Catch)
endif()

# Tests spend their time in other processes, and compile far faster unoptimised.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX FORTIFY)
list(REMOVE_ITEM options "" ${sanitizer_options})
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# With the compiler's default, programs and libraries can share a precompiled header. It is added once all are known.
unset(CMAKE_POSITION_INDEPENDENT_CODE)
cmake_language(DEFER CALL sbx_precompile precompiled_for_tests HEADERS tests/catch.hpp LIBRARIES Catch2::Catch2)
add_custom_target(tests DEPENDS ${sbx_programs})

add_library(sbx_test_main STATIC main.cpp)
target_link_libraries(sbx_test_main PUBLIC Catch2::Catch2)

set(test_properties TIMEOUT 400 SKIP_RETURN_CODE 77)
# docs/dev/testing.md says why the builds with sanitizers leave these out.
set(unsanitized [real-programs] [toolchains] [soak] [stated-limits] [clock])
if(SBX_SANITIZE STREQUAL thread)
  list(APPEND unsanitized [no-tsan])
else()
  list(APPEND unsanitized [races])
endif()
string(REPLACE ";" "~" sanitized_tests "~[.];${unsanitized}")
string(REPLACE ";" "~[.]," unsanitized_tests "${unsanitized}~[.]")

# With the spec `split`, the tests that also run with sanitizers get a label, so that CI need not run them twice.
# The last arguments must be PROPERTIES.
function(sbx_discover program spec)
  if(NOT spec STREQUAL split)
    catch_discover_tests(${program} TEST_SPEC ${spec} ${ARGN})
    return()
  endif()
  catch_discover_tests(${program} TEST_SPEC ${sanitized_tests} ${ARGN} LABELS sanitized)
  if(NOT SBX_SANITIZE)
    catch_discover_tests(${program} TEST_SPEC ${unsanitized_tests} ${ARGN})
  endif()
endfunction()

function(sbx_test_suite folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT LINUX)
    list(FILTER sources EXCLUDE REGEX /platform/linux/)
  endif()
  add_executable(sbx-${folder}-tests ${sources})
  target_link_libraries(sbx-${folder}-tests PRIVATE sbx_test_main ${ARGN})
  add_dependencies(tests sbx-${folder}-tests)
  if(folder MATCHES "unit|system")
    sbx_discover(sbx-${folder}-tests split TEST_PREFIX "${folder}: " PROPERTIES ${test_properties})
  elseif(NOT folder STREQUAL confinement)
    sbx_discover(sbx-${folder}-tests ~[.] TEST_PREFIX "${folder}: " PROPERTIES ${test_properties})
  endif()
endfunction()

include(fuzz/fuzz.cmake)
sbx_test_suite(unit sbx_fuzz_targets sbx_daemon sbx_client_sbxctl sbx_platform_seatbelt)

# The unit tests find these beside their program: a compiled-in path would keep ccache from sharing results.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/fixtures ${CMAKE_CURRENT_BINARY_DIR}/fixtures SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs ${CMAKE_CURRENT_BINARY_DIR}/docs SYMBOLIC)

# The system tests copy this folder of the build, with sbx's own programs, to where they run.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md
     ${PROJECT_SOURCE_DIR}/docs/dev/*.md ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md)
# The examples of a page that has gone must not be run.
file(GLOB copied_pages ${CMAKE_CURRENT_BINARY_DIR}/programs/*.md)
foreach(file IN LISTS copied_pages)
  file(REMOVE ${file})
endforeach()
file(GLOB scripts CONFIGURE_DEPENDS programs/*)
list(FILTER scripts EXCLUDE REGEX "\\.cpp$")
foreach(file IN LISTS pages scripts)
  get_filename_component(name ${file} NAME)
  configure_file(${file} programs/${name} COPYONLY)
endforeach()
configure_file(fixtures/released-0.1.0.tar.gz programs/released-0.1.0.tar.gz COPYONLY)
configure_file(fixtures/undo-v1/journal programs/undo-v1-journal COPYONLY)
configure_file(fixtures/undo-v1/1 programs/undo-v1-1 COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/docs/examples/reviewer programs/example-reviewer COPYONLY)

string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
sbx_library(sbx_test_support support support/${system})
target_link_libraries(sbx_test_support PUBLIC sbx_client Catch2::Catch2)

# What every back end must keep. tests/support/backend.hpp explains the variables.
sbx_test_suite(confinement sbx_test_support)
add_dependencies(sbx-confinement-tests ${sbx_programs})
function(sbx_confinement_tests name variable spec)
  # Catch tells the lists of one program apart only by their arguments.
  sbx_discover(sbx-confinement-tests ${spec} EXTRA_ARGS --name ${name} TEST_PREFIX "confinement, ${name}: "
               PROPERTIES ${test_properties} ENVIRONMENT ${variable}=${name})
endfunction()
if(APPLE)
  sbx_confinement_tests(seatbelt SBX_TEST_BACKEND *)
  return()
endif()
sbx_confinement_tests(warden SBX_TEST_BACKEND split)

add_executable(random-file-calls programs/random_file_calls.cpp)
add_executable(restricted-host programs/restricted_host.cpp)
target_link_libraries(restricted-host PRIVATE PkgConfig::seccomp)
add_executable(parse-command programs/parse_command.cpp)
target_link_libraries(parse-command PRIVATE sbx_client_sbxctl)
set_target_properties(random-file-calls restricted-host parse-command
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/programs)
add_dependencies(sbx-confinement-tests restricted-host)

sbx_test_suite(system sbx_test_support sbx_platform_linux_backends)
add_dependencies(sbx-system-tests parse-command random-file-calls restricted-host ${sbx_programs})

add_library(sbx_sanitizer_options OBJECT programs/sanitizer_options.cpp)
set_target_properties(sbx_sanitizer_options PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(SBX_SANITIZE)
  foreach(program ${sbx_programs})
    target_link_libraries(${program} PRIVATE sbx_sanitizer_options)
  endforeach()
  # The rest would take long, and reach little more of our code.
  return()
endif()

sbx_confinement_tests(bubblewrap SBX_TEST_BACKEND ~[.])
sbx_confinement_tests(no-namespaces SBX_TEST_HOST ~[toolchains])
sbx_confinement_tests(docker SBX_TEST_HOST ~[toolchains])
sbx_test_suite(hosts sbx_test_support)
add_dependencies(sbx-hosts-tests restricted-host ${sbx_programs})
sbx_test_suite(agents sbx_test_support)
# The tests' scripts and the adapters' sources, in their places in the tree, travel with the other programs.
add_custom_target(agent-scripts
                  COMMAND rm -rf ${CMAKE_CURRENT_BINARY_DIR}/programs/tree
                  COMMAND mkdir -p ${CMAKE_CURRENT_BINARY_DIR}/programs/tree
                  COMMAND cp -r --parents tests/agents/scripts client/typescript client/pi docs/examples
                          ${CMAKE_CURRENT_BINARY_DIR}/programs/tree
                  COMMAND cp -r --parents protocol/openrpc.json tests/fixtures/wire packaging/make-npm-package
                          docs/dev/typescript.md LICENSE ${CMAKE_CURRENT_BINARY_DIR}/programs/tree
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_dependencies(sbx-agents-tests agent-scripts ${sbx_programs})

if(NOT CMAKE_CROSSCOMPILING)
  include(packaging/tests.cmake)
endif()

# Built with the tests, so that it cannot rot, and run only by `./dev bench`.
file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(sbx-bench ${bench_sources})
target_link_libraries(sbx-bench PRIVATE sbx_client_sbxctl sbx_daemon)
sbx_embed(sbx-bench typescript_client.inc ../client/typescript src/*.ts)
sbx_embed(sbx-bench peers_driver.inc bench/peers warm-runtime.mjs)
add_dependencies(sbx-bench ${sbx_programs})
add_dependencies(tests sbx-bench)
