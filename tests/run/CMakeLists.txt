backtrack_test(run SANITIZE SOURCES collect_test.cpp replay_test.cpp USES bt_run)
