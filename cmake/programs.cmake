# The libraries and data that folders need, and the programs.
target_link_libraries(sbx_policy PUBLIC Boost::json)
target_link_options(sbx_policy INTERFACE ${sanitizer_libraries})
target_link_libraries(sbx_policy_url PRIVATE Boost::url)
target_include_directories(sbx_policy_diff SYSTEM PRIVATE ${dtl_headers})
# dtl 1.20 has a member that cannot be compiled. sbx does not use it, but Clang 19 and later look at it anyway.
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  target_compile_options(sbx_policy_diff PRIVATE -fdelayed-template-parsing -Wno-delayed-template-parsing-in-cxx20)
  set_target_properties(sbx_policy_diff PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endif()
target_link_libraries(sbx_platform_posix PRIVATE Threads::Threads)
target_link_libraries(sbx_daemon_loop PRIVATE spdlog::spdlog)
target_link_libraries(sbx_daemon_ledger PRIVATE SQLite::SQLite3)
target_link_libraries(sbx_daemon_secrets PUBLIC OpenSSL::SSL OpenSSL::Crypto)
target_include_directories(sbx_client_top SYSTEM PRIVATE ${curses_headers})
target_link_libraries(sbx_client_top PRIVATE ${curses_library})
set_source_files_properties(client/top/screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(sbx_client_sbxctl_cli PRIVATE CLI11::CLI11)
# Its headers alone: one more shared library would slow every start.
target_include_directories(sbx_client_agents SYSTEM PRIVATE ${toml_headers})

sbx_embed(sbx_policy_catalogue tool_files.inc policy/catalogue/tools *.json)
sbx_embed(sbx_policy_load profile_files.inc policy/profiles *.json)
sbx_embed(sbx_policy_load policy_schema.inc policy policy.schema.json)
sbx_embed(sbx_client_service unit_templates.inc . systemd/* launchd/*)
sbx_embed(sbx_client_sbxctl_commands completion_scripts.inc client/sbxctl/completions sbxctl.*)
sbx_embed(sbx_client_agents pi_extension.inc client pi/*.ts typescript/src/*.ts)
sbx_embed(sbx_client_agents agent_files.inc policy/catalogue/agents *.json)
sbx_embed(sbx_client_agents agent_plugins.inc client/agents/plugins *.js)

# These work for each system call or each byte of output. GCC 12 crashes on a header precompiled at another level.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT SBX_SANITIZE)
  foreach(target policy policy_files policy_secrets platform_terminal daemon_output)
    target_compile_options(sbx_${target} PRIVATE -O2)
    set_target_properties(sbx_${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  endforeach()
endif()

function(sbx_program name folder)
  sbx_target_of(${folder} library)
  add_executable(${name} ${folder}/main.cpp)
  target_link_libraries(${name} PRIVATE ${library} ${ARGN})
  # Loading the C++ library costs a millisecond, and its versions differ between distributions.
  if(LINUX AND NOT SBX_SANITIZE)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  set(sbx_programs ${sbx_programs} ${name} PARENT_SCOPE)
endfunction()

if(LINUX)
  target_link_libraries(sbx_platform_linux_filter PRIVATE PkgConfig::seccomp)
  sbx_program(sbx-warden platform/linux/warden)
  sbx_program(sbx-bubblewrap platform/linux/bubblewrap)
  # It is loaded into any program, so it needs no library, not even a sanitizer's. sbxd carries it.
  add_library(preload MODULE platform/linux/preload/main.cpp)
  target_compile_options(preload PRIVATE -O2 -fno-sanitize=all -fno-stack-protector -fno-exceptions -fno-builtin -U_FORTIFY_SOURCE)
  target_link_options(preload PRIVATE -nostdlib -s LINKER:-Bsymbolic-functions,-z,lazy)
  set_source_files_properties(platform/linux/backends/preload_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                              OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/libpreload.so)
  add_dependencies(sbx_platform_linux_backends preload)
  # ccache does not see what `.incbin` includes.
  set_target_properties(sbx_platform_linux_backends PROPERTIES CXX_COMPILER_LAUNCHER "")
  # The shared spdlog would bring the shared C++ library back. The linker drops it once nothing uses it.
  set_source_files_properties(daemon/loop/log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS
                              "-USPDLOG_COMPILED_LIB;-USPDLOG_SHARED_LIB;-UFMT_SHARED;-DFMT_HEADER_ONLY")
else()
  sbx_program(sbx-warden platform/darwin)
endif()
sbx_program(sbxd daemon CLI11::CLI11)
sbx_program(sbxctl client/sbxctl)
sbx_program(sbx-top client/top)
