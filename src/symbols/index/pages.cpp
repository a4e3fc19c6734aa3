#include "symbols/index/pages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace bt::symbols::index {

Pages::Pages(Bytes bytes) {
  Header header{};
  const bool has_header = bytes.copy(reinterpret_cast<char*>(&header), sizeof header) == sizeof header;
  if (header.magic != magic) throw Error("it does not begin as an index does");
  if (!has_header) throw Error("it is cut short");
  if (header.version != version) throw Error(fmt::format("it has version {}, and not {}", header.version, version));

  const std::size_t size = std::accumulate(header.sizes.begin(), header.sizes.end(), sizeof header);
  const std::size_t whole = size + page_count(size) * sizeof(std::uint32_t);
  if (bytes.size() != whole) throw Error(bytes.size() < whole ? "it is cut short" : "it is longer than it says");
  body_ = bytes.substr(0, size);
  checksums_ = bytes.substr(size);
  checked_ = std::vector<std::atomic<bool>>(page_count(size));
  check(body_.substr(0, sizeof header));

  Cursor rest(body_.substr(sizeof header));
  std::ranges::transform(header.sizes, parts_.begin(), [&](std::uint32_t part_size) { return rest.take(part_size); });
}

void Pages::check(Bytes bytes) const {
  const auto start = static_cast<std::size_t>(bytes.data() - body_.data());
  for (std::size_t page = start / checked_page; page < page_count(start + bytes.size()); ++page) {
    if (checked_[page].load(std::memory_order_relaxed)) continue;
    if (Cursor(checksums_.substr(page * sizeof(std::uint32_t))).fixed(4) != checksum(body_, page)) {
      throw Error(fmt::format("the checksum of page {} is wrong", page));
    }
    checked_[page].store(true, std::memory_order_relaxed);
  }
}

Bytes Pages::read(Part part, std::uint64_t offset, std::uint64_t size) const {
  Cursor cursor(parts_[static_cast<std::size_t>(part)]);
  cursor.take(offset);
  const Bytes bytes = cursor.take(size);
  check(bytes);
  return bytes;
}

Bytes Pages::read_record(Part part, std::uint64_t offset) const {
  constexpr std::uint64_t longest = 32;
  return read(part, offset, std::min(longest, size_of(part) - offset));
}

}  // namespace bt::symbols::index
