# How the project's own targets are declared.

# The build tree has the same bin/ and lib/ as an installed prefix.
set(BACKTRACK_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(BACKTRACK_LIB_DIR ${PROJECT_BINARY_DIR}/lib)

# backtrack_folder_of(TARGET VARIABLE): src/NAME or preload, for a target that is declared in or below it. Else empty.
function(backtrack_folder_of target variable)
  get_target_property(directory ${target} SOURCE_DIR)
  file(RELATIVE_PATH directory ${PROJECT_SOURCE_DIR} ${directory})
  set(${variable} "" PARENT_SCOPE)
  if("${directory}/" MATCHES "^(src/[^/]+|preload)/")
    set(${variable} ${CMAKE_MATCH_1} PARENT_SCOPE)
  endif()
endfunction()

# A folder may include from itself, from the parts that its targets link, directly or not, and from the folder of a
# module that they load (add_dependencies). This runs once every target is declared.
function(backtrack_write_include_rules)
  get_property(targets GLOBAL PROPERTY BACKTRACK_LAYERED_TARGETS)
  set(folders "")
  foreach(target IN LISTS targets)
    backtrack_folder_of(${target} folder)
    list(APPEND folders ${folder})
    get_property(used TARGET ${target} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
    set(waiting ${target})
    while(waiting)
      list(POP_FRONT waiting next)
      if(next IN_LIST targets AND NOT next IN_LIST used)
        list(APPEND used ${next})
        get_property(linked TARGET ${next} PROPERTY LINK_LIBRARIES)
        list(APPEND waiting ${linked})
      endif()
    endwhile()
    foreach(part IN LISTS used)
      backtrack_folder_of(${part} allowed)
      string(APPEND allowed_in_${folder} " ${allowed}")
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES folders)
  file(WRITE ${PROJECT_BINARY_DIR}/include_rules.cmake "set(built_folders ${folders})\n")
  foreach(folder IN LISTS folders)
    file(APPEND ${PROJECT_BINARY_DIR}/include_rules.cmake "check_folder(${folder} ${allowed_in_${folder}})\n")
  endforeach()
endfunction()

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(check_includes COMMENT "Checking includes against the order of the parts" VERBATIM
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DRULES=${PROJECT_BINARY_DIR}/include_rules.cmake
            -P ${CMAKE_CURRENT_LIST_DIR}/CheckIncludes.cmake)
  cmake_language(DEFER CALL backtrack_write_include_rules)
endif()

# backtrack_defaults(TARGET): the language level, visibility, warnings and include check that all of our code shares.
function(backtrack_defaults target)
  backtrack_folder_of(${target} folder)
  if(folder AND PROJECT_IS_TOP_LEVEL)
    set_property(GLOBAL APPEND PROPERTY BACKTRACK_LAYERED_TARGETS ${target})
    add_dependencies(${target} check_includes)
  endif()
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast -Wnon-virtual-dtor
               -Wimplicit-fallthrough -Wno-missing-field-initializers $<$<BOOL:${BACKTRACK_WERROR}>:-Werror>)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${BACKTRACK_CHECKED}>:BACKTRACK_CHECKED>)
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
  backtrack_folder_of(bt_${name} folder)
  foreach(used IN LISTS part_USES)
    if(folder AND used MATCHES "^bt_" AND NOT TARGET ${used})
      message(FATAL_ERROR " bt_${name} uses ${used}, which is not declared before it")
    endif()
  endforeach()
  backtrack_defaults(bt_${name})
  target_link_libraries(bt_${name} PUBLIC ${part_USES})
  if(part_IN_MALLOC)
    backtrack_in_malloc(bt_${name})
  endif()
endfunction()
