sbx_room(sbx_daemon .)
target_link_libraries(sbx_daemon PUBLIC sbx_platform PRIVATE Threads::Threads spdlog::spdlog)

add_executable(sbxd main.cpp)
target_link_libraries(sbxd PRIVATE sbx_daemon)
