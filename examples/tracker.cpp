// Tracks the blocks of a container, and two that are mishandled. The report comes when the tracker ends.
#include <backtrack/backtrack.hpp>
#include <iostream>
#include <vector>

int main() {
  backtrack::TrackingAllocator tracker;
  tracker.print_results_on_destruction();

  const std::pmr::vector<int> numbers({1, 2, 3}, &tracker);
  [[maybe_unused]] void* forgotten = tracker.allocate(64);
  void* block = tracker.allocate(32);
  tracker.deallocate(block, 32);
  tracker.deallocate(block, 32);

  std::cout << "At most " << tracker.stats().peak_bytes << " bytes were in use.\n";
}
