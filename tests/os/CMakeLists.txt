backtrack_test(os SOURCES containers_test.cpp sandbox_test.cpp threads_test.cpp touched_pages_test.cpp USES bt_os)
