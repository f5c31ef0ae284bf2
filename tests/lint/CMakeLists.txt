# `check`. The script "run" beside this tries its output on other projects' tools.
add_library(lint_support STATIC findings.c)
target_link_libraries(lint_support PUBLIC test_support)
target_compile_definitions(lint_support PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

foreach(topic examples fixes output rules samples schema settings waivers workers)
    add_plain_test(lint_${topic} ${topic}.c)
    target_link_libraries(test_lint_${topic} PRIVATE lint_support)
endforeach()
add_dependencies(test_lint_examples luhn)
target_compile_definitions(test_lint_examples PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}")

foreach(topic rules schema)
    target_link_libraries(test_lint_${topic} PRIVATE iidfinder_core PkgConfig::LIBXML)
    set_target_properties(test_lint_${topic} PROPERTIES LINKER_LANGUAGE CXX)
endforeach()
