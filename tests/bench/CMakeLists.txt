# The benchmark's tools. scripts/bench builds this folder alone, apart from the product's build.
cmake_minimum_required(VERSION 3.16)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    project(iidfinder_bench C)
    add_compile_definitions(_GNU_SOURCE)
    add_compile_options(-Wall -Wextra)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET rdkafka)
    pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
endif()
find_package(Threads REQUIRED)

add_library(bench_tools STATIC tools/argument.c tools/message.c tools/producer.c tools/shop.c)
target_link_libraries(bench_tools PUBLIC PkgConfig::RDKAFKA)

foreach(tool generate load latency)
    add_executable(bench_${tool} tools/${tool}.c)
    target_link_libraries(bench_${tool} PRIVATE bench_tools)
endforeach()
target_link_libraries(bench_latency PRIVATE PkgConfig::SQLITE Threads::Threads)

# This one needs the product, and so its build.
if(TARGET iidfinder_core)
    add_executable(bench_api tools/api.c)
    target_link_libraries(bench_api PRIVATE iidfinder_core)
    set_target_properties(bench_api PROPERTIES LINKER_LANGUAGE CXX)
endif()
