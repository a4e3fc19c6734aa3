backtrack_part(heap IN_MALLOC
  SOURCES contents.cpp heap.cpp guarded/guard_pages.cpp guarded/guarded_heap.cpp guarded/spans.cpp
          slabs/local_slabs.cpp slabs/slab_heap.cpp slabs/slab_pool.cpp slabs/slot.cpp
          wrapped/block_index.cpp wrapped/block_map.cpp wrapped/mimalloc.cpp wrapped/quarantine.cpp wrapped/wrapped_heap.cpp
  USES bt_capture bt_snapshot)
