sbx_room(sbx_protocol .)
target_link_libraries(sbx_protocol PUBLIC sbx_policy)
