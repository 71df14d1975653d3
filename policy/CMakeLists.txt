sbx_room(sbx_policy . json catalogue files network git protection shell commands secrets import load)
target_link_libraries(sbx_policy PUBLIC Boost::json)
target_include_directories(sbx_policy SYSTEM PRIVATE ${dtl_headers})
target_link_options(sbx_policy INTERFACE ${sanitizer_libraries})

# The tool catalogue and the profiles are compiled in.
file(GLOB tools CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/catalogue/tools catalogue/tools/*.json)
sbx_embed(sbx_policy tool_files.inc ${CMAKE_CURRENT_SOURCE_DIR}/catalogue/tools ${tools})
file(GLOB_RECURSE profiles CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/profiles profiles/*.json)
sbx_embed(sbx_policy profile_files.inc ${CMAKE_CURRENT_SOURCE_DIR}/profiles ${profiles})

# So is the schema, of which `sbxctl init` writes a copy.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS policy.schema.json)
file(READ policy.schema.json schema)
file(CONFIGURE OUTPUT policy_schema.inc CONTENT "R\"json(@schema@)json\"\n" @ONLY)
