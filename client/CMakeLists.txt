sbx_room(sbx_client . authoring service undo)
target_link_libraries(sbx_client PUBLIC sbx_posix)
file(GLOB units RELATIVE ${PROJECT_SOURCE_DIR} ../systemd/* ../launchd/*)
sbx_embed(sbx_client unit_templates.inc ${PROJECT_SOURCE_DIR} ${units})

sbx_room(sbx_ctl sbxctl sbxctl/cli sbxctl/approve sbxctl/terminal sbxctl/commands agents mcp)
target_link_libraries(sbx_ctl PUBLIC sbx_client PRIVATE CLI11::CLI11)
sbx_embed(sbx_ctl completion_scripts.inc ${CMAKE_CURRENT_SOURCE_DIR}/sbxctl/completions sbxctl.bash sbxctl.zsh sbxctl.fish)
file(GLOB extension CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} pi/*.ts typescript/src/*.ts)
sbx_embed(sbx_ctl pi_extension.inc ${CMAKE_CURRENT_SOURCE_DIR} ${extension})
# Its headers alone: one more shared library would slow every start.
target_include_directories(sbx_ctl SYSTEM PRIVATE ${toml_headers})

add_executable(sbxctl sbxctl/main.cpp)
target_link_libraries(sbxctl PRIVATE sbx_ctl)
sbx_start_fast(sbxctl)
