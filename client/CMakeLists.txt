sbx_room(sbx_client . authoring undo)
target_link_libraries(sbx_client PUBLIC sbx_posix)

file(GLOB sources CONFIGURE_DEPENDS sbxctl/*.cpp)
add_executable(sbxctl ${sources})
target_link_libraries(sbxctl PRIVATE sbx_client CLI11::CLI11)
sbx_start_fast(sbxctl)
