// Checks two functions for leaks, with no test framework. Linking backtrack::malloc makes it exit 23.
#include <backtrack/leak_scope.hpp>
#include <iostream>
#include <memory>

void tidy() { const auto numbers = std::make_unique<int[]>(10); }
void sloppy() { [[maybe_unused]] const int* numbers = new int[10]; }

void check(const char* name, void (*test)()) {
  const std::string report = backtrack::find_leaks(test);
  std::cout << name << ": " << (report.empty() ? "clean\n" : report) << std::flush;
}

int main() {
  check("tidy", tidy);
  check("sloppy", sloppy);
}
