# Its faults are the point, so the compiler must neither warn of them nor optimise them away.
add_executable(leaky leaky.cpp)
set_target_properties(leaky PROPERTIES UNITY_BUILD OFF)
target_compile_options(leaky PRIVATE -O0 -g -w)
