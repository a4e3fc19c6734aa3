backtrack_test(heap SANITIZE THREADS SOURCES block_map_test.cpp quarantine_test.cpp slab_heap_test.cpp USES bt_heap)
