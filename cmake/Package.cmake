# What other projects see: the targets backtrack::*, whether by FetchContent, find_package or pkg-config; and the packages.

# Nothing in a program names the preload, so the linker has to be made to keep it. First in line, too, since the first
# malloc is the one that counts. It starts the executable for its verdicts.
add_library(backtrack_malloc INTERFACE)
target_link_libraries(backtrack_malloc INTERFACE backtrack_preload)
target_link_options(backtrack_malloc INTERFACE
  "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:backtrack::preload>,--pop-state")
add_dependencies(backtrack_malloc backtrack_cli)

set(headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_include_directories(backtrack INTERFACE ${headers})
target_include_directories(backtrack_malloc INTERFACE ${headers})
target_compile_features(backtrack INTERFACE cxx_std_20)

add_library(backtrack::backtrack ALIAS backtrack)
foreach(name instrumented malloc preload)
  set_target_properties(backtrack_${name} PROPERTIES EXPORT_NAME ${name})
  add_library(backtrack::${name} ALIAS backtrack_${name})
endforeach()

include(cmake/BacktrackGate.cmake)

# A gate runs the command and its preload, and links neither.
function(_backtrack_build_for_gate)
  get_property(gated GLOBAL PROPERTY BACKTRACK_GATE_DIRECTORY)
  if(gated)
    add_custom_target(backtrack-programs ALL)
    add_dependencies(backtrack-programs backtrack_cli backtrack_preload)
  endif()
endfunction()

if(NOT BACKTRACK_INSTALL)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
    cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL _backtrack_build_for_gate)
  endif()
  return()
endif()

# bin/ and lib/ find each other by these very names, so they are not GNUInstallDirs'.
install(TARGETS backtrack backtrack_instrumented backtrack_malloc EXPORT backtrack
        LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
set(users_of_libraries backtrack backtrack_cli)
if(TARGET backtrack_network)
  list(APPEND users_of_libraries backtrack_network)
  install(TARGETS backtrack_network LIBRARY DESTINATION lib)
endif()
install(DIRECTORY include/backtrack DESTINATION include)
install(DIRECTORY docs/ DESTINATION share/doc/backtrack)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(backtrack-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT backtrack NAMESPACE backtrack:: FILE backtrack-targets.cmake DESTINATION lib/cmake/backtrack)
install(FILES cmake/backtrack-config.cmake ${PROJECT_BINARY_DIR}/backtrack-config-version.cmake
              cmake/BacktrackGate.cmake cmake/BacktrackGateTests.cmake.in
        DESTINATION lib/cmake/backtrack)

function(backtrack_pkg_config name description cflags libs)
  configure_file(cmake/backtrack.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()
backtrack_pkg_config(backtrack "A tracking allocator and stack traces for C++20" "" "-lbacktrack")
backtrack_pkg_config(backtrack-malloc "A leak checker, linked into a test program" ""
  "-Wl,--push-state,--no-as-needed,-lbacktrack_preload,--pop-state")
backtrack_pkg_config(backtrack-instrumented "Stack traces for code that has no unwind tables" "-finstrument-functions"
  "-Wl,-u,__cyg_profile_func_enter -lbacktrack_instrumented -lbacktrack")

if(PROJECT_IS_TOP_LEVEL)
  # Where the archive carries its libraries. Unlike a RUNPATH, an RPATH also serves the libraries that those need.
  foreach(target IN LISTS users_of_libraries)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/../lib/backtrack)
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endforeach()
  set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/CarryLibraries.cmake)
  # One file of each library that is linked statically, or is all headers.
  set(CPACK_BACKTRACK_COMPILED_IN ${BACKTRACK_LIBIBERTY} ${BACKTRACK_PROTOZERO_VERSION_HEADER}
      ${CLI11_CONFIG} ${nlohmann_json_CONFIG} ${utf8cpp_CONFIG} ${Boost_CONFIG})

  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_FILE_NAME backtrack-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The backtrack project")
  set(CPACK_PACKAGE_DESCRIPTION "The backtrack command, its preload, and the C++ library with its headers.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # These are opened when they are asked for, which dpkg-shlibdeps cannot see. A system has one of the mimallocs.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libmimalloc3 | libmimalloc2.0, libunwind8")
  include(CPack)
endif()
