# The unit tests replay a corpus through these. Only the preset `fuzz` links them with libFuzzer.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*_targets.cpp)
add_library(sbx_fuzz_targets STATIC ${fuzz_sources})
add_library(sbx_libfuzzer_entry OBJECT fuzz/libfuzzer.cpp)

if(SBX_SANITIZE MATCHES fuzzer)
  # Naming these few files of the upper rooms saves compiling the rest.
  set(parsers platform/backend/supervision platform/seatbelt/log_entry daemon/staging/digest daemon/staging/user_history
              daemon/network/http_heads
              daemon/network/name_table daemon/network/socks_handshake daemon/network/client_hello)
  list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
  add_executable(sbx-fuzz ${parsers})
  target_link_libraries(sbx-fuzz PRIVATE sbx_libfuzzer_entry sbx_fuzz_targets sbx_posix OpenSSL::Crypto)
  target_link_options(sbx-fuzz PRIVATE -fsanitize=fuzzer)
endif()
target_link_libraries(sbx_fuzz_targets PRIVATE sbx_posix)
target_link_libraries(sbx_libfuzzer_entry PRIVATE sbx_protocol)
