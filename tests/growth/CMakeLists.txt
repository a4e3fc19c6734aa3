backtrack_test(growth SANITIZE SOURCES history_test.cpp ../report/scene.cpp USES bt_growth bt_viewers)
