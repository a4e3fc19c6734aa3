#pragma once

#include <array>
#include <optional>

#include "heap/checks.hpp"
#include "heap/guarded/freed_contents.hpp"
#include "heap/guarded/spans.hpp"
#include "os/mutex.hpp"
#include "os/page_size.hpp"

namespace bt::heap {

/// Blocks that end against a page which faults, and whose own pages fault once they are freed. Canaries fill the rest
/// of a block's last page, and lie in front of it. Heap has the contracts.
///
/// Spans come in powers of two, and each size has addresses of its own, so a pointer gives its span by two shifts.
class GuardedHeap {
 public:
  enum class Priority : std::uint8_t {
    ordinary,       ///< It gets no more than half of the room.
    first_of_site,  ///< The rest is kept for these.
  };

  /// A fault on one of our pages, which is open now.
  struct Trap {
    std::optional<Damage> damage;  ///< None if it goes on with a slip that was told before.
  };

  constexpr GuardedHeap() = default;
  /// Each live block counts as a page of `memory`, which is the most that it wastes.
  void start(os::Range room, std::size_t memory, const Checks& checks);

  /// Null if there is no room, with errno as it was.
  void* allocate(const Request& request, const Label& label, Priority priority);
  /// For a size that is no larger.
  void relabel(const Block& seized, std::size_t size, const Label& label);
  void release(const Block& seized, capture::StackId freed_by);

  /// Under a limit on the address space, gives up the spans of freed blocks for good. False if there were none.
  bool make_room();

  /// Makes its pages accessible too.
  void check(Block& seized) const;
  void check_all() const;
  /// Nothing if the fault is none of our making.
  std::optional<Trap> trap(Address address, snapshot::Access access);

  bool is_started() const { return !room_.empty(); }
  /// The rest of the room is not reserved, and the kernel gives it to a program that has mapped enough.
  [[gnu::always_inline]] bool contains(Address address) const { return span_at(address) != nullptr; }
  /// The block, in any state, whose span has `address` in it.
  Block block_around(Address address) const {
    Span* const span = span_at(address);
    return span != nullptr ? span->block() : Block{};
  }

  void for_each_live(auto&& visit) const {
    for (const Spans& spans : by_size_) {
      for (Span& span : spans.all()) {
        if (const Block block = span.block(); block.is_live()) visit(block);
      }
    }
  }
  void for_each_own_range(auto&& visit) const {
    if (!is_started()) return;
    for (const Spans& spans : by_size_) std::ranges::for_each(spans.memory(), visit);
  }
  void for_each_range_of_spans(auto&& visit) const {
    for (const Spans& spans : by_size_) visit(spans.memory()[0]);
  }
  std::size_t live_bytes() const { return live_bytes_; }

 private:
  static std::size_t smallest_span() { return 2 * os::page_size(); }

  Span* span_at(Address address) const {
    const std::size_t offset = address - room_.begin;
    return offset < room_.size() ? by_size_[offset >> stride_bits_].find(address) : nullptr;
  }
  Spans& spans_of(const Span& span) { return by_size_[(span.pages.begin - room_.begin) >> stride_bits_]; }
  Span* take_span(Spans& spans, Priority priority);
  void give_back(Span& span);
  bool close(Span& span, os::Range open);
  void check_canaries(Block& block) const;
  Span& nearest_span(Span& span, Address address) const;
  bool continues_earlier_slip(Address address) const;
  bool was_run_through(const Block& block) const;
  bool breach(Span& span, os::Range pages, snapshot::Access access);

  os::Range room_;
  unsigned stride_bits_ = 0;
  Checks checks_;
  std::size_t most_by_memory_ = 0;
  std::size_t most_by_mappings_ = 0;
  std::size_t waiting_bytes_ = 0;  ///< Of freed spans of one size, before the oldest is used again.
  std::atomic<Guard> guard_ = Guard::marker;
  std::atomic<std::size_t> open_count_ = 0;  ///< Live blocks, and breached spans.
  std::atomic<std::size_t> live_bytes_ = 0;
  std::atomic<std::size_t> read_only_count_ = 0;
  FreedContents freed_contents_;

  os::Mutex mutex_;
  std::size_t mapped_ = 0;
  std::array<Spans, 24> by_size_{};
};

}  // namespace bt::heap
