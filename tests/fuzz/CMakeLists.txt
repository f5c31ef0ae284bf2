# Each target is built with libFuzzer by `scripts/test fuzz`. In any other build it only replays
# its seeds, which include every input that once found a fault.
add_library(fuzz_support OBJECT trial.c)
target_link_libraries(fuzz_support PUBLIC iidfinder_core)
target_compile_definitions(fuzz_support PUBLIC FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

foreach(target decoders captures staging)
    add_executable(fuzz_${target} ${target}.c)
    target_link_libraries(fuzz_${target} PRIVATE fuzz_support)
    if(CMAKE_C_FLAGS MATCHES fuzzer)
        target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
    else()
        target_sources(fuzz_${target} PRIVATE replay.c)
        file(GLOB seeds CONFIGURE_DEPENDS seeds/${target}/*)
        add_test(NAME fuzz_${target} COMMAND fuzz_${target} ${seeds})
    endif()
endforeach()
