#include "scan/roots.hpp"

#include <algorithm>
#include <tuple>

#include "capture/cursor.hpp"
#include "os/glibc/frames.hpp"
#include "os/glibc/threads.hpp"
#include "os/page_size.hpp"
#include "os/touched_pages.hpp"

namespace bt::scan {
namespace {

using os::page_size;
using snapshot::RootKind;

Range range_of(const auto& object) { return Range::of(&object, sizeof object); }  // NOLINT(bugprone-sizeof-expression)

/// A coroutine's stack can be a local array of the thread that runs it. Then the frames below the stack pointer are not
/// dead, but suspended. It shows in that the frames above come to their end before the thread's stack does.
bool runs_on_inner_stack(const Thread& thread, Range frames) {
  constexpr std::size_t longest_walk = 1 << 20;
  capture::Cursor cursor(thread.registers, capture::StackMemory());
  capture::Step step = capture::Step::moved;
  for (std::size_t i = 0; i < longest_walk && step == capture::Step::moved; ++i) {
    step = cursor.step();
    if (cursor.registers().sp() < thread.registers.sp()) return true;  // A signal stack, and the frames it interrupted.
  }
  return step == capture::Step::finished && cursor.registers().sp() + os::glibc::start_up_frames_size < frames.end;
}

class RootFinder {
 public:
  RootFinder(const AddressSpace& space, const KnownMemory& known_memory) : space_(space), known_memory_(known_memory) {}

  void add_threads(std::span<const Thread> threads) {
    caller_ = threads.data();
    os::HashMap<const Thread*> by_identity;
    for (const Thread& thread : threads) {
      add_registers(thread);
      by_identity.insert(thread.thread_pointer != 0 ? thread.thread_pointer : static_cast<Address>(thread.id), &thread);
    }
    known_memory_.thread_stacks.for_each([&](const ThreadStack& stack) {
      const Thread* const* thread = by_identity.find(stack.thread_pointer);
      if (thread == nullptr) thread = by_identity.find(static_cast<Address>(stack.thread_id));
      thread != nullptr ? add_live_thread(**thread, stack) : exclude_ended_thread(stack);
    });
  }

  void exclude_what_is_not_the_programs(const heap::Heap& heap, const BlockFinder& finder) {
    excluded_.append(space_.own.data(), space_.own.size());
    excluded_.push_back(known_memory_.own_image);
    known_memory_.allocator.list(space_.mappings, space_.touched,
                                 heap.backing().is_glibc && finder.has_wrapped_blocks(), excluded_);
    heap.for_each_own_range([&](Range range) { excluded_.push_back(range); });
  }

  void add_other_memory(const BlockFinder& finder) {
    for (const Range range : known_memory_.registered.while_stopped().all())
      add_touched(range, RootKind::mapping, "registered");

    const os::RangeSet excluded(std::move(excluded_));
    for (const os::Mapping& mapping : space_.mappings.all()) {
      space_.touched.for_each_inside(mapping.range, [&](Range touched) {
        excluded.for_each_outside(touched, [&](Range part) { add_memory(part, mapping.name, finder); });
      });
    }
  }

  os::Vector<Root> finish(Range first) {
    const auto rank = [first](const Root& root) {
      constexpr std::array order{RootKind::global, RootKind::tls, RootKind::stack, RootKind::mapping};
      return std::tuple(!first.contains(root.range.begin), std::ranges::find(order, root.kind) - order.begin(),
                        root.range.begin);
    };
    std::ranges::sort(roots_, {}, rank);
    return std::move(roots_);
  }

 private:
  void add_touched(Range range, RootKind kind, std::string_view name, bool of_caller = false) {
    space_.touched.for_each_inside(range, [&](Range part) { roots_.push_back({part, kind, name, of_caller}); });
  }

  void add_registers(const Thread& thread) {
    const auto add = [&](Range range) { roots_.push_back({range, RootKind::stack, thread.name.data()}); };
    const std::span<const Address> values = thread.registers.values();
    roots_.push_back(
        {Range::of(values.data(), values.size_bytes()), RootKind::stack, thread.name.data(), &thread == caller_});
    add(range_of(thread.signal_stack.ss_sp));
    if (thread.context != nullptr) os::cpu::for_each_vector_area(*thread.context, add);
  }

  /// The record has only a guess at where the frames begin. A guard page or a gap says better.
  Range frames_of(const ThreadStack& stack) const {
    const os::Mapping* mapping = space_.mappings.containing(stack.frames.end - 1);
    return mapping == nullptr ? Range{} : stack.frames.clipped_to(mapping->range);
  }

  void add_live_thread(const Thread& thread, const ThreadStack& stack) {
    const std::string_view name = thread.name.data();
    const Range frames = frames_of(stack);
    const Address sp = thread.registers.sp();
    const bool has_red_zone = thread.context != nullptr || thread.thread_pointer == 0;
    const Range in_use{sp - (has_red_zone ? os::cpu::red_zone_size : 0), ~Address{0}};

    const bool dead_below = frames.contains(sp) && !runs_on_inner_stack(thread, frames);
    add_touched(dead_below ? frames.clipped_to(in_use) : frames, RootKind::stack, name, &thread == caller_);
    if (stack.signal_stack.contains(sp)) add_touched(stack.signal_stack.clipped_to(in_use), RootKind::stack, name);
    roots_.push_back({range_of(stack.argument), RootKind::stack, name});
    add_touched(stack.storage, RootKind::tls, name);
    excluded_.push_back(frames);
    excluded_.push_back(stack.storage);
  }

  void exclude_ended_thread(const ThreadStack& stack) {
    // The memory may have been put to another use.
    const Address thread_pointer = stack.thread_pointer;
    if (!stack.from_glibc || !space_.touched.contains(thread_pointer) || !os::glibc::has_control_block(thread_pointer))
      return;

    // Until the thread is joined, its control block holds its result.
    if (!unjoined_) unjoined_ = os::glibc::unjoined_threads();
    const bool joined = unjoined_ && !unjoined_->contains(thread_pointer);
    excluded_.push_back(frames_of(stack));
    // The C library never cleans up after the main thread, whose storage lies apart from its frames.
    if (stack.storage.begin != stack.frames.end) return;
    const Range kept =
        joined ? Range{stack.storage.end, stack.storage.end} : os::glibc::control_block_of(thread_pointer);
    for (const Range part : {Range{stack.storage.begin, kept.begin}, Range{kept.end, stack.storage.end}}) {
      if (!part.empty()) excluded_.push_back(part);
    }
  }

  void add_memory(Range range, std::string_view name, const BlockFinder& finder) {
    if (const std::optional<capture::Image> image = capture::Image::containing(range.begin)) {
      const Range global = range.clipped_to({0, os::align_up(image->extent().end, page_size())});
      add_around_blocks({global, RootKind::global}, finder);
      range.begin = global.end;
    }
    known_memory_.disowned.while_stopped().for_each_outside(
        range, [&](Range part) { add_around_blocks({part, RootKind::mapping, name}, finder); });
  }

  /// A page with a block on it is the allocator's, whether or not we saw it mapped.
  void add_around_blocks(Root root, const BlockFinder& finder) {
    const Range whole = root.range;
    for (Address page = os::align_down(whole.begin, page_size()); page < whole.end; page += page_size()) {
      if (!finder.occupies(page)) continue;
      if (root.range.begin < page) roots_.push_back({{root.range.begin, page}, root.kind, root.name});
      root.range.begin = page + page_size();
    }
    if (!root.range.empty()) roots_.push_back(root);
  }

  const AddressSpace& space_;
  const KnownMemory& known_memory_;
  const Thread* caller_ = nullptr;
  os::Vector<Root> roots_;
  os::Vector<Range> excluded_;
  std::optional<os::RangeSet> unjoined_;
};

}  // namespace

AddressSpace AddressSpace::read() {
  const os::KeepMapped keep_mapped;
  AddressSpace space{.mappings = os::Mappings::read()};
  space.touched = os::touched_pages(space.mappings);
  for (const os::OwnMapping& own : os::own_mappings()) {
    if (own.begin != 0) space.own.push_back({own.begin, own.end});
  }
  return space;
}

os::Vector<Root> find_roots(std::span<const Thread> threads, const AddressSpace& space, const KnownMemory& known_memory,
                            const heap::Heap& heap, const BlockFinder& finder, Range first) {
  RootFinder roots(space, known_memory);
  roots.add_threads(threads);
  roots.exclude_what_is_not_the_programs(heap, finder);
  roots.add_other_memory(finder);
  return roots.finish(first);
}

}  // namespace bt::scan
