set(folder ${CMAKE_CURRENT_LIST_DIR})
add_dependencies(tests print-sbxctl.1 print-sbxctl print-_sbxctl print-sbxctl.fish)

# The stage copies `programs` from beside a test program. This one has its own, which holds the packages.
set(beside ${PROJECT_BINARY_DIR}/packaging-tests)
add_test(NAME "packaging: the packages are made" COMMAND ${folder}/prepare ${PROJECT_BINARY_DIR} ${beside}/programs)
set_tests_properties("packaging: the packages are made" PROPERTIES FIXTURES_SETUP packages TIMEOUT 180)
block()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${beside})
  list(APPEND test_properties FIXTURES_REQUIRED packages)
  sbx_test_suite(packaging sbx_test_support)
endblock()

foreach(case refuses-an-unwritable-prefix renames-the-programs-into-place names-a-missing-library)
  string(REPLACE "-" " " words ${case})
  add_test(NAME "packaging: the installer ${words}" COMMAND ${folder}/installer ${case} ${PROJECT_BINARY_DIR})
  # Each installation rewrites the build's manifest.
  set_tests_properties("packaging: the installer ${words}" PROPERTIES
                       ${test_properties} FIXTURES_REQUIRED packages RESOURCE_LOCK manifest)
endforeach()
