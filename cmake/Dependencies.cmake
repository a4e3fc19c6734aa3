# The libraries that backtrack is built with. Each version is the oldest that it is tested with, which is Debian 12's.
# scripts/packages.txt names their packages.

# backtrack_find(PACKAGE OLDEST): asked for a version, a package may refuse because it is of a newer major one.
macro(backtrack_find package oldest)
  find_package(${package} REQUIRED)
  if(${package}_VERSION VERSION_LESS ${oldest})
    message(FATAL_ERROR "backtrack needs ${package} ${oldest} or later, and found ${${package}_VERSION}")
  endif()
endmacro()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
backtrack_find(CLI11 2.1)
backtrack_find(fmt 9.1)
backtrack_find(nlohmann_json 3.11)
pkg_check_modules(symbol_readers REQUIRED IMPORTED_TARGET
  libdw>=0.188 libelf>=0.188 libisal>=2.30 liblzma>=5.4 libzstd>=1.5)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal>=2.30)
# These are loaded on request, so only their headers are used.
pkg_check_modules(on_request REQUIRED libdebuginfod>=0.188 libunwind>=1.6)

# libiberty states no version. Its demangler for Rust has had this form since binutils 2.36.
find_library(BACKTRACK_LIBIBERTY iberty REQUIRED)

# utfcpp's target is named utf8cpp before version 4, and utf8cpp::utf8cpp from then on.
backtrack_find(utf8cpp 3.2)
if(NOT TARGET utf8cpp)
  add_library(utf8cpp ALIAS utf8cpp::utf8cpp)
endif()

# protozero has neither a CMake package nor a pkg-config file.
find_file(BACKTRACK_PROTOZERO_VERSION_HEADER protozero/version.hpp REQUIRED)
file(STRINGS ${BACKTRACK_PROTOZERO_VERSION_HEADER} protozero_version REGEX "define PROTOZERO_VERSION_STRING")
string(REGEX MATCH "[0-9.]+" protozero_version "${protozero_version}")
if(protozero_version VERSION_LESS 1.7)
  message(FATAL_ERROR "backtrack needs protozero 1.7 or later, and found ${protozero_version}")
endif()

# The network part. BACKTRACK_WITHOUT_NETWORK says why it is left out, and is empty if it is built.
set(BACKTRACK_WITHOUT_NETWORK "")
if(BACKTRACK_NETWORK)
  set(missing "")
  set(network_modules hiredis>=0.14 libbrotlidec>=1.0 zlib>=1.2)
  foreach(module IN LISTS network_modules)
    string(MAKE_C_IDENTIFIER ${module} name)
    pkg_check_modules(${name} QUIET ${module})
    if(NOT ${name}_FOUND)
      list(APPEND missing ${module})
    endif()
  endforeach()
  # Through pkg-config, libcurl's flags differ between the first configuration and the next, which builds it all again.
  find_package(CURL 7.88 QUIET)
  if(NOT CURL_FOUND)
    list(APPEND missing libcurl>=7.88)
  endif()
  find_package(Boost 1.74 CONFIG QUIET)
  if(NOT Boost_FOUND)
    list(APPEND missing Boost>=1.74)
  endif()
  if(missing)
    list(JOIN missing ", " missing)
    set(BACKTRACK_WITHOUT_NETWORK "the build did not find ${missing}")
  else()
    pkg_check_modules(network REQUIRED IMPORTED_TARGET ${network_modules})
  endif()
else()
  set(BACKTRACK_WITHOUT_NETWORK "the build had BACKTRACK_NETWORK=OFF")
endif()
if(BACKTRACK_WITHOUT_NETWORK)
  message(STATUS "backtrack will have no `symbols serve`, and no stores with a URL: ${BACKTRACK_WITHOUT_NETWORK}")
endif()
