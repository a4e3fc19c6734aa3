#include "capture/recorder.hpp"

#include <alloca.h>

namespace bt::capture {

void Recorder::use_unwinder(Unwinder unwinder) {
  unwinder_ = unwinder;
  for (auto& bucket : guesses_.buckets()) bucket[0] = nullptr;
}

void Recorder::start() {
  // Every frame's rule is looked up before its stack is kept, so its module is on record by then.
  rules_.set_keeper(
      [](const Image& image, void* self) {
        auto& recorder = *static_cast<Recorder*>(self);
        return recorder.modules_.record(image, recorder.stacks_.next_id()) != nullptr;
      },
      this);
}

const Stack* Recorder::record_by_walking(Address pc, Address sp, Address fp, std::size_t depth, Tag tag) {
  BT_ASSERT(depth != 0);
  const os::cpu::Caller caller{pc, sp, fp};
  if (!known_stack.contains(sp)) {
    StackMemory memory(sp);
    if (const Stack* known =
            guess_within(caller, tag, [&](std::size_t height) { return memory.can_read({sp, sp + height}); }))
      return known;
  }

  // Room for the greatest depth would be too much for a tiny stack.
  const std::span frames(static_cast<Address*>(alloca(depth * sizeof(Address))), depth);
  if (unwinder_ != nullptr) {
    const Walked walked = unwinder_(caller, frames);
    return record(frames.first(walked.count), walked.truncated, tag);
  }

  const std::span slots(static_cast<Slot*>(alloca(2 * depth * sizeof(Slot))), 2 * depth);
  Layout layout{.returns = slots.first(depth), .frame_pointers = slots.last(depth)};
  const Walked walked = walk(rules_, caller, frames, layout);
  const Stack* stack =
      stacks_.intern({frames.first(walked.count), walked.truncated, tag, layout.repeatable ? &layout : nullptr});
  // Frames that use alloca lie at other distances each time, and the table has only the first layout.
  if (stack != nullptr && stack->key.load(std::memory_order_relaxed) != 0 && stack->height == layout.height) {
    guesses_.insert_first(hash(caller), stack);
  }
  return stack;
}

const Stack* Recorder::record(std::span<const Address> frames, bool truncated, Tag tag) {
  for (const Address frame : frames) rules_.find(frame);
  return stacks_.intern({frames, truncated, tag});
}

const Stack* Recorder::record_caller(Address pc, Tag tag) {
  if (const Stack* known = guess_caller(pc, tag)) return known;
  module_at(pc - 1);
  Slot frame(0, pc);
  const Layout layout{.returns = {&frame, 1}};
  const Stack* stack = stacks_.intern({{&pc, 1}, true, tag, &layout});
  if (stack != nullptr) guesses_.insert_first(hash({.pc = pc}), stack);
  return stack;
}

const Module* Recorder::module_at(Address address) {
  const std::optional<Image> image = Image::containing(address);
  return image ? modules_.record(*image, stacks_.next_id()) : nullptr;
}

bool Recorder::note_unloaded(const link_map* link) {
  const Module* module = modules_.note_unloaded(link, stacks_.next_id());
  if (module == nullptr) return false;
  rules_.forget(module->extent);
  stacks_.retire(module->extent, module->first_stack);
  return true;
}

}  // namespace bt::capture
