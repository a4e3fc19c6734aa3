# Run by CPack on the files that it is about to pack. For the archive, it adds the shared libraries that they need, other
# than the system's own, with their licences. Those come from dpkg, so the archive is made on Debian or a relative.
cmake_minimum_required(VERSION 3.25)
if(NOT CPACK_GENERATOR STREQUAL TGZ)
  return()
endif()

set(prefix ${CPACK_TEMPORARY_DIRECTORY})
set(licences ${prefix}/share/doc/backtrack/licences)

# credit(FILE HOW): copies the copyright file of the package that holds FILE, and says where its source is.
function(credit file how)
  file(REAL_PATH ${file} file)
  # dpkg may know a file of /usr/lib as one of /lib.
  string(REGEX REPLACE "^/usr" "*" pattern ${file})
  execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^ ]+" owner ${owner})
  string(REGEX REPLACE ":$" "" owner ${owner})
  string(REGEX REPLACE ":.*" "" package ${owner})
  execute_process(COMMAND dpkg-query --show "--showformat=\${source:Package}=\${source:Version}" ${owner}
                  OUTPUT_VARIABLE source COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE /usr/share/doc/${package}/copyright ${licences}/${package}.copyright)
  file(APPEND ${licences}/README "${source} (${package}.copyright): ${how}\n")
endfunction()

cmake_host_system_information(RESULT system QUERY DISTRIB_PRETTY_NAME)
file(WRITE ${licences}/README "\
This archive holds the following work of others, unchanged from ${system}.
There, `apt-get source NAME=VERSION` fetches the source of each. The licences that their copyright files cite are in
common-licenses/. You may replace a shared library, or build backtrack from its source with your own copy of one that
is compiled in.

")
file(COPY /usr/share/common-licenses DESTINATION ${licences})

# libcurl and its TLS are left to the system, which keeps them patched and knows where its certificates are.
file(GLOB libraries ${prefix}/lib/*.so)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${prefix}/bin/backtrack MODULES ${libraries}
     RESOLVED_DEPENDENCIES_VAR carried
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|gcc_s|stdc\\+\\+|curl)\\.so")
file(MAKE_DIRECTORY ${prefix}/lib/backtrack)
foreach(library IN LISTS carried)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${prefix}/lib/backtrack/${name})
  credit(${library} lib/backtrack/${name})
endforeach()

foreach(file IN LISTS CPACK_BACKTRACK_COMPILED_IN)
  credit(${file} "compiled in")
endforeach()
