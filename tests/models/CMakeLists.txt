foreach(model slab stack_table)
  add_test(NAME ${model}_model COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${model})
endforeach()
