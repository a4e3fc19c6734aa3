#include "report/text/error_words.hpp"

#include <fmt/core.h>

#include <array>

#include "os/range.hpp"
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
      if (const std::optional<snapshot::Junk> junk = snapshot::junk_in(bad.address))
        return fmt::format("{} got {}", releaser, describe(*junk));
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

std::string place_in_block(const HeapError& error) {
  const auto offset = static_cast<std::uint64_t>(error.offset);
  if (error.offset < 0) return in_bytes(0 - offset) + " before";
  return offset < error.size ? in_bytes(offset) + " into" : in_bytes(offset - error.size) + " past the end of";
}

std::string with_outcome(const std::string& what, const Error& error, std::string_view went_on) {
  return fmt::format("{}{} ({})", what, error.count > 1 ? ", " + counted(error.count, "time") : "",
                     error.aborted ? "the program was stopped here" : went_on);
}

}  // namespace

std::string_view title(snapshot::BadFreeKind kind) {
  constexpr std::array<std::string_view, 6> titles{"Double free",     "Unknown pointer", "Interior pointer",
                                                   "Mismatched free", "Mismatched size", "Mismatched alignment"};
  return titles[static_cast<std::size_t>(kind)];
}

std::string describe(const BadFree& bad) {
  const std::string_view went_on = releases_block(bad.kind) ? "released all the same" : "ignored; the program went on";
  return with_outcome(what_was_wrong(bad), bad, went_on);
}

std::string_view title(snapshot::HeapErrorKind kind) {
  constexpr std::array<std::string_view, 3> titles{"Heap overflow", "Heap underflow", "Use after free"};
  return titles[static_cast<std::size_t>(kind)];
}

std::string describe(const HeapError& error) {
  const bool is_read = error.type.access == snapshot::Access::read;
  const std::string_view where = error.type.kind != snapshot::HeapErrorKind::use_after_free ? "out of bounds"
                                 : is_read                                                  ? "of freed memory"
                                                                                            : "to freed memory";
  return with_outcome(fmt::format("{} {}, {} a block of {}", is_read ? "Read" : "Write", where, place_in_block(error),
                                  in_bytes(error.size)),
                      error, error.type.exact ? "the program went on" : "noticed later");
}

std::string_view advice_on(const HeapError& error, bool run_had_guards) {
  if (error.type.exact) return {};
  if (error.type.kind == snapshot::HeapErrorKind::underflow)
    return "The write itself was not seen. Even with --guard, only a canary lies just before a block.";
  constexpr std::uint64_t usual_alignment = 16;
  const bool is_in_gap = static_cast<std::uint64_t>(error.offset) < os::align_up(error.size, usual_alignment) &&
                         error.type.kind == snapshot::HeapErrorKind::overflow;
  if (error.guarded && asks_for_alignment(error.allocator))
    return "The write itself was not seen, since the block's alignment leaves a gap before its guard page.";
  if (error.guarded)
    return "The write itself was not seen, since it fell short of the guard page. --guard-alignment 1 closes that gap.";
  if (run_had_guards) return "The write itself was not seen, since --guard did not choose this block.";
  return is_in_gap ? "The write itself was not seen. --guard --guard-alignment 1 catches it."
                   : "The write itself was not seen. --guard catches it.";
}

std::string_view title(snapshot::ResourceKind kind) {
  constexpr std::array<std::string_view, 3> titles{"Left open", "Never joined", "Lost mapping"};
  return titles[static_cast<std::size_t>(kind)];
}

std::string describe(const Resource& resource) {
  const auto [bytes, count] = resource.amount;
  const std::string what = resource.kind == snapshot::ResourceKind::thread ? '"' + resource.what + '"' : resource.what;
  const std::string size = resource.kind == snapshot::ResourceKind::thread
                               ? ", with " + rounded_size(bytes) + " of stack"
                           : bytes > 0 ? " of " + in_bytes(bytes)
                                       : "";
  return fmt::format("{}{} ({}{})", counted(count, name(resource.kind)), size, count > 1 ? "the first: " : "", what);
}

std::string thread_of(const Error& error) {
  return error.thread_name.empty() ? std::to_string(error.thread_id) : '"' + error.thread_name + '"';
}

std::string_view title(const Crash& crash) { return crash.is_fault() ? "Crash" : "Interrupted"; }

std::string describe(snapshot::Junk pointer) {
  return fmt::format("a pointer read from {} heap memory", name(pointer));
}

}  // namespace bt::report
