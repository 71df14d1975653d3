sbx_room(sbx_daemon . approvals commands handlers jobs ledger network output)
target_link_libraries(sbx_daemon PUBLIC sbx_platform PRIVATE Threads::Threads spdlog::spdlog SQLite::SQLite3)

add_executable(sbxd main.cpp)
target_link_libraries(sbxd PRIVATE sbx_daemon)
