# cmake -DROOT=DIR -DRULES=FILE -P CheckIncludes.cmake fails if a source includes from a folder that it may not use.
# Parts.cmake writes RULES, which sets built_folders and calls check_folder for each folder.
cmake_minimum_required(VERSION 3.25)

# check_folder(FOLDER ALLOWED...): all are relative to ROOT, such as src/net.
function(check_folder folder)
  file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/${folder}/*.[chS] ${ROOT}/${folder}/*.[ch]pp)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH here)
    file(STRINGS ${ROOT}/${source} lines REGEX "^[ \t]*#[ \t]*include")
    foreach(line IN LISTS lines)
      if(NOT line MATCHES "include[ \t]*[\"<]([^\">]+)")
        continue()
      endif()
      set(header ${CMAKE_MATCH_1})
      foreach(path ${here}/${header} src/${header} ${header})
        cmake_path(NORMAL_PATH path)
        if(EXISTS ${ROOT}/${path} AND path MATCHES "^(src/[^/]+|preload)/")
          # An optional part that this build leaves out is linked by nothing, so includes of it cannot be checked.
          if(EXISTS ${ROOT}/${CMAKE_MATCH_1}/CMakeLists.txt AND NOT CMAKE_MATCH_1 IN_LIST built_folders)
            break()
          elseif(NOT CMAKE_MATCH_1 IN_LIST ARGN)
            message(SEND_ERROR " ${source} includes ${header}, but ${folder} does not link ${CMAKE_MATCH_1}")
          endif()
          break()
        endif()
      endforeach()
    endforeach()
  endforeach()
endfunction()

include(${RULES})
