// Captures a stack, and prints it with names and in the raw form.
#include <backtrack/backtrack.hpp>
#include <iostream>

void greet() {
  const backtrack::Trace trace = backtrack::capture();
  backtrack::print(backtrack::resolve(trace).locations, "  ");
  std::cerr << "For a log, to be resolved elsewhere:\n" << backtrack::to_raw_string(trace, "  ");
}

int main() { greet(); }
