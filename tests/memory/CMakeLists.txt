find_package(nlohmann_json REQUIRED)

add_executable(consumer programs/consumer.cpp)
target_include_directories(consumer PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(consumer PRIVATE -O1 -g -w -fno-builtin -fno-inline)
target_compile_features(consumer PRIVATE cxx_std_20)
target_link_options(consumer PRIVATE -pthread)

backtrack_test(memory SOURCES profile_test.cpp resident_test.cpp resources_test.cpp
  USES nlohmann_json::nlohmann_json NEEDS backtrack_cli backtrack_preload consumer)
