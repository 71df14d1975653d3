if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "sbx has a back end only for Linux.")
endif()

# Clients may use this part alone.
sbx_room(sbx_posix posix)
target_link_libraries(sbx_posix PUBLIC sbx_protocol)

sbx_room(sbx_platform . supervisor seatbelt bubblewrap linux linux/gate linux/undo linux/warden)
target_link_libraries(sbx_platform PUBLIC sbx_posix PRIVATE Threads::Threads PkgConfig::seccomp)

add_executable(sbx-warden linux/main.cpp)
target_link_libraries(sbx-warden PRIVATE sbx_platform)
sbx_start_fast(sbx-warden)
