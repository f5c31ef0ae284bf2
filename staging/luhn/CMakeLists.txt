add_library(luhn MODULE luhn.c)
# Not linked to SQLite: an extension is handed the routines of whichever one loads it.
target_include_directories(luhn PRIVATE ${SQLITE_INCLUDE_DIRS})
set_target_properties(luhn PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
