# `run` builds this against each installed library. Here it is only for the linter.
add_executable(package_reader EXCLUDE_FROM_ALL reader.c)
target_link_libraries(package_reader PRIVATE iidfinder::iidfinder)
