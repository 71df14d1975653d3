sbx_room(sbx_client . authoring service undo)
target_link_libraries(sbx_client PUBLIC sbx_posix)
file(GLOB units RELATIVE ${PROJECT_SOURCE_DIR} ../systemd/* ../launchd/*)
sbx_embed(sbx_client unit_templates.inc ${PROJECT_SOURCE_DIR} ${units})

file(GLOB sources CONFIGURE_DEPENDS sbxctl/*.cpp)
add_executable(sbxctl ${sources})
target_link_libraries(sbxctl PRIVATE sbx_client CLI11::CLI11)
sbx_start_fast(sbxctl)
