# Builds the console's files and the OpenAPI description into the program; see src/server/assets.h.
# The build runs this same file as a script, to write them out as C.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB asset_files CONFIGURE_DEPENDS src/server/console/* docs/openapi.yaml)
  list(FILTER asset_files INCLUDE REGEX "\\.(html|css|js|svg|yaml)$")
  add_custom_command(
    OUTPUT assets.c
    COMMAND ${CMAKE_COMMAND} "-DFILES=${asset_files}" -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${asset_files} ${CMAKE_CURRENT_LIST_FILE}
    VERBATIM)
  target_sources(iidfinder_core PRIVATE assets.c)
  return()
endif()

set(type.html "text/html; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")
set(type.yaml "application/yaml")

set(entries "")
foreach(file ${FILES})
  get_filename_component(name ${file} NAME)
  get_filename_component(extension ${file} LAST_EXT)
  string(REPLACE "index.html" "" name ${name})
  file(SIZE ${file} size)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "{\"/${name}\", \"${type${extension}}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE assets.c "#include \"server/assets.h\"\nconst struct asset assets[] = {\n${entries}{0}};\n")
