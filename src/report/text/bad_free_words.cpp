#include "report/text/bad_free_words.hpp"

#include <fmt/core.h>

#include <array>

#include "report/words.hpp"

namespace bt::report {
namespace {

std::string what_was_wrong(const BadFree& bad) {
  std::string block = bad.size ? "a block of " + in_bytes(*bad.size) : "a block";
  const std::string_view releaser = info(bad.deallocator).name;
  using enum snapshot::BadFreeKind;
  switch (bad.kind) {
    case double_free:
      return bad.deallocator == snapshot::Deallocator::realloc ? block + ", passed to realloc" : block;
    case unknown_pointer:
      return fmt::format("{} got {:#x}, which is in no allocated block", releaser, bad.address);
    case interior_pointer:
      return fmt::format("{} got a pointer {}into {}", releaser,
                         bad.block_address ? in_bytes(bad.address - *bad.block_address) + " " : "", block);
    case mismatched_family:
      return fmt::format("{} from {} was passed to {}", block, bad.allocator ? info(*bad.allocator).name : "elsewhere",
                         releaser);
    case mismatched_size:
      return fmt::format("{} was passed to {} as {}", block, releaser,
                         bad.claimed_size ? in_bytes(*bad.claimed_size) : "another size");
    case mismatched_alignment:
      return fmt::format(
          "{}{} was passed to {} {}", block, bad.alignment ? fmt::format(", aligned to {},", *bad.alignment) : "",
          releaser,
          bad.claimed_alignment ? fmt::format("as aligned to {}", *bad.claimed_alignment) : "with no alignment");
  }
  return block;
}

}  // namespace

std::string_view title(snapshot::BadFreeKind kind) {
  constexpr std::array<std::string_view, 6> titles{"Double free",     "Unknown pointer", "Interior pointer",
                                                   "Mismatched free", "Mismatched size", "Mismatched alignment"};
  return titles[static_cast<std::size_t>(kind)];
}

std::string describe(const BadFree& bad) {
  const std::string_view went_on = releases_block(bad.kind) ? "released all the same" : "ignored; the program went on";
  return fmt::format("{}{} ({})", what_was_wrong(bad), bad.count > 1 ? ", " + counted(bad.count, "time") : "",
                     bad.aborted ? "the program was stopped here" : went_on);
}

}  // namespace bt::report
