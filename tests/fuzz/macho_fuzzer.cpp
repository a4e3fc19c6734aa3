// Seed it with the files under tests/symbols/built-apple in a build tree.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "symbols/index/index.hpp"
#include "symbols/index/indexer.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace bt::symbols;
  static const int file = ::memfd_create("input", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(file);
  if (::ftruncate(file, 0) != 0 || ::pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();

  try {
    for (const Build& build : builds_in(path)) {
      const auto made =
          index::Index::of_bytes(index::make_index(build.module(), {}, index::IfBroken::keep_the_rest), path);
      made->slice({0, no_address});
    }
  } catch (const index::Damaged&) {
    std::abort();  // However bad the file, its index must be sound.
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
