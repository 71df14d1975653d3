sbx_room(sbx_protocol rpc messages)
target_link_libraries(sbx_protocol PUBLIC sbx_policy)
