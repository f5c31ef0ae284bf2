# Patch-level rules. Each operation is tried by `replay` and by `run` on the embedded cluster.
foreach(topic operations history files hub sites)
    add_test_program(rules_${topic} ${topic}.c feeding.c)
endforeach()

foreach(topic operations history)
    foreach(command replay run)
        add_test(NAME rules_${topic}.${command} COMMAND test_rules_${topic})
        set_tests_properties(rules_${topic}.${command} PROPERTIES
            ENVIRONMENT IIDFINDER_TEST_COMMAND=${command})
    endforeach()
endforeach()

add_test(NAME rules_files COMMAND test_rules_files)
target_compile_definitions(test_rules_files PRIVATE EXAMPLE="${PROJECT_SOURCE_DIR}/config/rules.xml")
add_test(NAME rules_hub COMMAND test_rules_hub)
add_test(NAME rules_sites COMMAND test_rules_sites)
set_tests_properties(rules_sites PROPERTIES LABELS broker)
