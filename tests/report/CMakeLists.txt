find_package(nlohmann_json REQUIRED)

backtrack_test(report SANITIZE
  SOURCES scene.cpp baseline_test.cpp ids_test.cpp json_test.cpp merge_test.cpp names_test.cpp rules_test.cpp
          sarif_test.cpp text_test.cpp verdict_test.cpp
  USES bt_report nlohmann_json::nlohmann_json)
