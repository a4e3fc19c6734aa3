// Exceptions that carry their traces. Run it with BACKTRACK_TRACE=1 to see the outer one's too.
#include <backtrack/backtrack.hpp>

void read_file() { throw backtrack::TracedError("no such file", backtrack::ErrorTrace::force_capture()); }

void load_settings() {
  try {
    read_file();
  } catch (...) {
    std::throw_with_nested(backtrack::TracedError("the settings cannot be loaded"));
  }
}

int main() {
  backtrack::install_crash_handlers();
  try {
    load_settings();
  } catch (const std::exception& error) {
    backtrack::print(error);
  }
}
