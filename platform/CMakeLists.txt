if(NOT LINUX AND NOT APPLE)
  message(FATAL_ERROR "sbx has back ends only for Linux and macOS.")
endif()
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)

# Clients may use this part alone.
sbx_room(sbx_posix posix posix/${system} protection terminal undo)
target_link_libraries(sbx_posix PUBLIC sbx_protocol)

if(LINUX)
  sbx_room(sbx_platform backend supervisor seatbelt linux linux/bubblewrap linux/gate linux/protection linux/undo linux/warden)
  target_link_libraries(sbx_platform PRIVATE PkgConfig::seccomp)
else()
  sbx_room(sbx_platform backend supervisor seatbelt darwin)
endif()
target_link_libraries(sbx_platform PUBLIC sbx_posix PRIVATE Threads::Threads)

add_executable(sbx-warden ${system}/main.cpp)
target_link_libraries(sbx-warden PRIVATE sbx_platform)
sbx_start_fast(sbx-warden)
