# The unit tests replay a corpus through these. Only the preset `fuzz` links them with libFuzzer.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*_targets.cpp)
add_library(sbx_fuzz_targets STATIC ${fuzz_sources})
target_link_libraries(sbx_fuzz_targets PRIVATE sbx_daemon_network sbx_daemon_staging sbx_platform_seatbelt
                                               sbx_client_agents)
add_library(sbx_libfuzzer_entry OBJECT fuzz/libfuzzer.cpp)
target_link_libraries(sbx_libfuzzer_entry PRIVATE sbx_policy)

if(SBX_SANITIZE MATCHES fuzzer)
  add_executable(sbx-fuzz $<TARGET_OBJECTS:sbx_libfuzzer_entry>)
  target_link_libraries(sbx-fuzz PRIVATE sbx_fuzz_targets)
  target_link_options(sbx-fuzz PRIVATE -fsanitize=fuzzer)
endif()
