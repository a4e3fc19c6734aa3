add_test(NAME include_order COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/include_order_test ${CMAKE_COMMAND}
  ${PROJECT_SOURCE_DIR}/cmake/Parts.cmake)
