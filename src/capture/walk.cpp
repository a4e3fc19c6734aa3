#include "capture/walk.hpp"
#include "os/cpu.hpp"

namespace bt::capture {
namespace {

using os::cpu::Caller;
using os::cpu::Registers;

struct NoNotes {
  void used_frame_pointer(Address /*value*/) {}
  void read_frame_pointer(Address /*slot*/) {}
  void read_return_address(std::size_t /*frame*/, Address /*slot*/, Address /*value*/) {}
  void left_the_rules() {}
};

class LayoutNotes {
 public:
  LayoutNotes(Layout& layout, Caller caller) : layout_(layout), sp_(caller.sp) { layout_.returns[0] = {0, caller.pc}; }

  void used_frame_pointer(Address value) {
    if (saved_at_ == 0) {
      layout_.first_frame_pointer = distance_to(value);
    } else {
      layout_.frame_pointers[layout_.frame_pointer_count++] = {distance_to(saved_at_), distance_to(value)};
    }
  }
  void read_frame_pointer(Address slot) { saved_at_ = slot; }
  void read_return_address(std::size_t frame, Address slot, Address value) {
    layout_.returns[frame] = {distance_to(slot), value};
    layout_.height = slot + sizeof(Address) - sp_;
  }
  void left_the_rules() { layout_.repeatable = false; }

 private:
  std::uint32_t distance_to(Address address) {
    if (address - sp_ > Slot::farthest || (address - sp_) % sizeof(Address) != 0) left_the_rules();
    return static_cast<std::uint32_t>(address - sp_);
  }

  Layout& layout_;
  Address sp_;
  Address saved_at_ = 0;
};

/// One step by the general unwinder, for a frame whose rule does not reduce.
[[gnu::noinline]] Step step_generally(Caller& frame, const StackMemory& memory) {
  Registers registers;
  registers.set(os::cpu::program_counter, frame.pc);
  registers.set(os::cpu::stack_pointer, frame.sp);
  registers.set(os::cpu::frame_pointer, frame.fp);
  Cursor cursor(registers, memory);
  Step step = cursor.step();
  if (step == Step::lost && cursor.function_left() != 0) {
    // Its row needs a register that the fast walk does not follow. Come all the way from here, with all of them.
    const Registers here = Registers::here();
    cursor = Cursor(here, StackMemory(here.sp()));
    for (int steps = 0; cursor.registers().sp() != frame.sp || cursor.registers().pc() != frame.pc; ++steps) {
      if (steps > 1000 || cursor.step() != Step::moved) return Step::lost;
    }
    step = cursor.step();
  }
  frame = {cursor.registers().pc(), cursor.registers().sp(), cursor.registers()[os::cpu::frame_pointer]};
  return step;
}

bool is_code_address(Address address) {
  return address >= os::cpu::smallest_page_size && address >> os::cpu::address_bits == 0;
}

template <class Notes>
[[gnu::always_inline]] inline Walked walk_by_rules(RuleCache& rules, Caller frame, std::span<Address> frames,
                                                   Notes notes) {
  StackMemory memory(frame.sp);
  for (std::size_t count = 0;;) {
    frames[count++] = frame.pc;
    const Rule rule = rules.find(frame.pc);
    if (rule.kind() == Rule::Kind::outermost) return {count, false};
    if (count == frames.size()) return {count, true};

    Step step = Step::moved;
    if (rule.kind() == Rule::Kind::general) [[unlikely]] {
      notes.left_the_rules();
      Caller next = frame;
      step = step_generally(next, memory);
      frame = next;
    } else {
      if (rule.kind() == Rule::Kind::from_fp) notes.used_frame_pointer(frame.fp);
      const os::cpu::FrameShape shape = rule.shape();
      const Address cfa = (rule.kind() == Rule::Kind::from_fp ? frame.fp : frame.sp) + shape.size;
      const Address return_slot = cfa - shape.return_slot;
      const Address lowest = std::min(return_slot, cfa - shape.fp_slot);
      if (lowest < frame.sp || lowest >= cfa || !memory.can_read({lowest, cfa})) [[unlikely]] {
        step = Step::lost;
      } else {
        frame = {StackMemory::return_address_at(return_slot), cfa, frame.fp};
        notes.read_return_address(count, return_slot, frame.pc);
        if (shape.fp_slot != 0) {
          frame.fp = StackMemory::word_at(lowest);
          notes.read_frame_pointer(lowest);
        }
      }
    }
    if (step != Step::moved || !is_code_address(frame.pc)) [[unlikely]] {
      notes.left_the_rules();
      return {count, step == Step::lost || (step == Step::moved && frame.pc != 0)};
    }
  }
}

/// The steps of `walk_by_rules` that need no call: by a rule that is kept, within the thread's own stack. Stops with
/// room for one more frame, and leaves `caller` at that one.
[[gnu::always_inline]] inline std::size_t walk_quickly(RuleCache::Kept rules, Caller& caller,
                                                       std::span<Address> frames) {
  const Range stack = known_stack;
  if (!stack.contains(caller.sp)) return 0;
  Caller frame = caller;
  std::size_t count = 0;
  for (; count + 1 < frames.size(); ++count) {
    const Rule rule = rules.find(frame.pc).value_or(Rule());
    const auto [size, return_slot, fp_slot] = rule.shape();
    Address cfa = frame.sp + size;
    if (rule.kind() != Rule::Kind::from_sp) {
      if (rule.kind() != Rule::Kind::from_fp || frame.fp > stack.end || frame.fp < frame.sp) break;
      cfa = frame.fp + size;
    }
    if (cfa > stack.end || cfa - fp_slot < frame.sp) [[unlikely]]
      break;
    const Address pc = StackMemory::return_address_at(cfa - return_slot);
    if (!is_code_address(pc)) [[unlikely]]
      break;
    frames[count] = frame.pc;
    frame = {pc, cfa, fp_slot != 0 ? StackMemory::word_at(cfa - fp_slot) : frame.fp};
  }
  caller = frame;
  return count;
}

}  // namespace

Walked walk(RuleCache& rules, Caller caller, std::span<Address> frames) {
  if (frames.empty()) return {0, true};
  const std::size_t quick = walk_quickly(rules.kept(), caller, frames);
  const Walked rest = walk_by_rules(rules, caller, frames.subspan(quick), NoNotes{});
  return {quick + rest.count, rest.truncated};
}

Walked walk(RuleCache& rules, Caller caller, std::span<Address> frames, Layout& layout) {
  return frames.empty() ? Walked{0, true} : walk_by_rules(rules, caller, frames, LayoutNotes(layout, caller));
}

Walked walk(Cursor cursor, std::span<Address> frames) {
  for (std::size_t count = 0; count < frames.size();) {
    frames[count++] = cursor.registers().pc();
    if (const Step step = cursor.step(); step != Step::moved) return {count, step == Step::lost};
  }
  return {frames.size(), true};
}

Walked walk_interrupted(const siginfo_t& info, const ucontext_t& context, std::span<Address> frames) {
  Registers registers = Registers::interrupted(context);
  StackMemory memory;
  std::size_t first = 0;
  // A call through a bad pointer has made no frame yet.
  if ((info.si_signo == SIGSEGV || info.si_signo == SIGBUS) && os::address_of(info.si_addr) + 1 == registers.pc()) {
    frames[first++] = registers.pc();
    registers = os::cpu::caller_at_entry(registers, [&](Address address) { return memory.read(address); });
  }
  const Walked walked = walk(Cursor(registers, memory), frames.subspan(first));
  return {first + walked.count, walked.truncated};
}

}  // namespace bt::capture
