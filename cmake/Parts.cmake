# How the project's own targets are declared.

# The build tree has the same bin/ and lib/ as an installed prefix.
set(BACKTRACK_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(BACKTRACK_LIB_DIR ${PROJECT_BINARY_DIR}/lib)

# backtrack_defaults(TARGET): the language level, visibility and warnings that all of our code shares.
function(backtrack_defaults target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast -Wnon-virtual-dtor
               -Wimplicit-fallthrough -Wno-missing-field-initializers $<$<BOOL:${BACKTRACK_WERROR}>:-Werror>)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
  # Only our own code is sanitized: the programs that tests check are built as their users would build them.
  if(BACKTRACK_SANITIZERS)
    target_compile_options(${target} PRIVATE -fsanitize=${BACKTRACK_SANITIZERS} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${BACKTRACK_SANITIZERS})
  endif()
endfunction()

# backtrack_in_malloc(TARGET): for code that runs inside malloc, where nothing may throw or need libstdc++.
function(backtrack_in_malloc target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fno-threadsafe-statics;-fno-plt;-fasynchronous-unwind-tables>")
endfunction()

# backtrack_part(NAME [IN_MALLOC] SOURCES file... [USES target...]) declares the static library bt_NAME.
function(backtrack_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part IN_MALLOC "" "SOURCES;USES")
  add_library(bt_${name} STATIC ${part_SOURCES})
  backtrack_defaults(bt_${name})
  target_link_libraries(bt_${name} PUBLIC ${part_USES})
  if(part_IN_MALLOC)
    backtrack_in_malloc(bt_${name})
  endif()
endfunction()
