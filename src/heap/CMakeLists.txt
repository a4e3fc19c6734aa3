backtrack_part(heap IN_MALLOC
  SOURCES heap.cpp
          wrapped/block_index.cpp wrapped/block_map.cpp wrapped/mimalloc.cpp wrapped/quarantine.cpp wrapped/wrapped_heap.cpp
  USES bt_capture bt_snapshot)
