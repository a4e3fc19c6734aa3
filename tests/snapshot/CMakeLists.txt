backtrack_test(snapshot SANITIZE SOURCES refusal_test.cpp round_trip_test.cpp USES bt_snapshot)
