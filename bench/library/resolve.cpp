// A small program that resolves its own stack. `run` compares it with addr2line.
//   first       the CPU time of the first resolve and of a later one in nanoseconds, then the raw trace
//   first-own   the same for a stack that is cut before it reaches the C library
//   memory      resident KiB after 20,000 resolves and after 100,000 more, of ever new addresses in the C library
#include <backtrack/backtrack.hpp>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "common.hpp"

namespace {

using namespace bt::bench;

void resolve_or_abort(backtrack::Frames frames) {
  if (backtrack::resolve(frames).locations.size() < frames.size()) std::abort();
}

void time_first(backtrack::Frames frames) {
  constexpr int repeats = 1000;
  const double start = cpu_nanoseconds();
  resolve_or_abort(frames);
  const double after_first = cpu_nanoseconds();
  for (int i = 0; i < repeats; ++i) resolve_or_abort(frames);
  std::printf("%.0f %.0f\n%s", after_first - start, (cpu_nanoseconds() - after_first) / repeats,
              backtrack::to_raw_string(frames).c_str());
}

long resident_kib() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * 4;
}

/// Each has the same frames but for its first, which goes through 120,000 bytes of code, in a new place each time.
void measure_memory(backtrack::Trace trace) {
  constexpr std::size_t count = 120'000;
  constexpr std::size_t stride = 7919;
  const auto code = reinterpret_cast<backtrack::Address>(&std::abort);
  for (std::size_t i = 1; i <= count; ++i) {
    trace.addresses[0] = code + i * stride % count;
    resolve_or_abort(trace);
    if (i == 20'000 || i == count) std::printf("%ld\n", resident_kib());
  }
}

void capture_to(void* trace) { *static_cast<backtrack::Trace*>(trace) = backtrack::capture(); }

}  // namespace

int main(int count, char** arguments) {
  const std::string_view job = count > 1 ? arguments[1] : "";
  backtrack::Trace trace;
  if (job == "first-own") {
    descend<20>(capture_to, &trace);
  } else {
    descend<10>(capture_to, &trace);
  }
  if (job.starts_with("first")) time_first(trace);
  if (job == "memory") measure_memory(trace);
}
