sbx_room(sbx_daemon admission approvals events handlers inside jobs launch ledger loop network output process report rpc runs sessions staging startup undo)
target_link_libraries(sbx_daemon PUBLIC sbx_platform PRIVATE Threads::Threads spdlog::spdlog SQLite::SQLite3 OpenSSL::Crypto)

add_executable(sbxd main.cpp)
target_link_libraries(sbxd PRIVATE sbx_daemon CLI11::CLI11)

# The packages then need no C++ library, whose versions differ between distributions. Only log.cpp uses spdlog,
# and the linker drops a shared library that nothing uses.
sbx_start_fast(sbxd)
if(LINUX)
  set_source_files_properties(loop/log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS
                              "-USPDLOG_COMPILED_LIB;-USPDLOG_SHARED_LIB;-UFMT_SHARED;-DFMT_HEADER_ONLY")
endif()

if(SBX_SANITIZE STREQUAL thread)
  # GCC warns that TSan cannot follow Asio's fences. That could only cause a report too many.
  target_compile_options(sbx_daemon PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
