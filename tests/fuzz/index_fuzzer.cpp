// The input is an index without its header and checksums, so that the fuzzer gets past them. Its first seven bytes are
// the sizes of the parts.
#include <cstdint>
#include <cstdlib>

#include "symbols/index/index.hpp"

namespace {

using namespace bt::symbols;

void read_all_of(const std::string& bytes) {
  try {
    const auto whole = index::Index::of_bytes(bytes, "input");
    const std::vector<Address> addresses{0, 1, 7, 16, 100, 0x1004, no_address - 1};
    whole->find_code(addresses, LineRule::atos);
    whole->find_data(addresses);
    whole->buckets(Address{1} << 56);
    const std::string slice = whole->slice({0, 0x2000});
    // What we wrote ourselves is never damaged.
    const auto part = index::Index::of_bytes(slice, "slice");
    if (part->slice({0, 0x2000}).size() > slice.size()) std::abort();
  } catch (const index::Damaged& damage) {
    if (!std::string_view(damage.what()).starts_with("input")) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  read_all_of(input);
  if (size < index::part_count) return 0;

  index::Header header{index::magic, index::version, {}};
  std::size_t total = 0;
  for (std::size_t part = 0; part < index::part_count; ++part) total += header.sizes[part] = data[part];
  std::string bytes =
      std::string(reinterpret_cast<const char*>(&header), sizeof header) + input.substr(index::part_count);
  bytes.resize(sizeof header + total);
  index::seal(bytes);
  read_all_of(bytes);
  return 0;
}
