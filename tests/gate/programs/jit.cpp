// Leaks below generated code. Usage: jit [register] [map]
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <set>

#include "../../capture/generated_function.hpp"

extern "C" void __register_frame(void* table);
extern "C" void __deregister_frame(void* table);

void* volatile sink;

void builtin(void* /*argument*/) {
  sink = std::malloc(44);
  sink = nullptr;
}

void run_script(const bt::test::GeneratedFunction& script) { script(builtin, nullptr); }

int main(int count, char** words) {
  const std::set<std::string> wanted(words + 1, words + count);
  const bt::test::GeneratedFunction script(32);
  if (wanted.count("register") != 0) __register_frame(script.table());
  if (wanted.count("map") != 0) {
    const std::string path = "/tmp/perf-" + std::to_string(::getpid()) + ".map";
    std::FILE* map = std::fopen(path.c_str(), "w");
    std::fprintf(map, "%lx 40 replaced\nnonsense\n\n%#lx 0x20 JS:*greet hello.js:3\r\n", script.address(),
                 script.address());
    std::fclose(map);
    std::printf("%s", path.c_str());
  }
  run_script(script);
  run_script(script);
  if (wanted.count("register") != 0) __deregister_frame(script.table());
}
