#include <backtrack/backtrack.hpp>

void consume() {
  backtrack::print(backtrack::resolve(backtrack::capture()).locations, "fast ");
  backtrack::print(backtrack::resolve(backtrack::capture(0, backtrack::Unwinder::instrumented)).locations, "shadow ");

  backtrack::TrackingAllocator tracker(backtrack::mimalloc_resource());
  tracker.print_results_on_destruction();
  [[maybe_unused]] void* block = tracker.allocate(64);
}

int main() { consume(); }
