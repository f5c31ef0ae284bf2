add_library(sync_project STATIC project.c)
target_link_libraries(sync_project PUBLIC test_support)
target_compile_definitions(sync_project PUBLIC LUHN_LIBRARY="$<TARGET_FILE:luhn>")
add_dependencies(sync_project luhn)

function(add_sync_test name)
    add_plain_test(sync_${name} ${ARGN})
    target_link_libraries(test_sync_${name} PRIVATE sync_project)
endfunction()

foreach(topic decisions due failures functions globals incremental isolation populations
        requests rules switches)
    add_sync_test(${topic} ${topic}.c)
endforeach()

add_sync_test(sqlite sources.c source_shop.c database_sqlite.c)
add_sync_test(postgres sources.c source_shop.c postgres.c database_postgres.c)
set_tests_properties(sync_postgres PROPERTIES LABELS sources)

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/staging/*/README.md)
foreach(readme ${examples})
    get_filename_component(folder ${readme} DIRECTORY)
    get_filename_component(name ${folder} NAME)
    add_test(NAME sync_example.${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_example ${PROJECT_BINARY_DIR} ${folder})
endforeach()
