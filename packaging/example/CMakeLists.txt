cmake_minimum_required(VERSION 3.25)
project(sbx-example LANGUAGES CXX)

find_package(sbx 0.2 REQUIRED)

add_executable(sbx-example main.cpp)
target_link_libraries(sbx-example PRIVATE sbx::client)
target_compile_definitions(sbx-example PRIVATE SBX_PROGRAMS_DIR="${sbx_PROGRAMS_DIR}")
