#include "capture/cursor.hpp"

#include <ucontext.h>

#include "capture/expression.hpp"
#include "capture/generated_code.hpp"
#include "os/cpu.hpp"
#include "os/glibc/frames.hpp"
#include "os/glibc/loader.hpp"

namespace bt::capture {

namespace cpu = os::cpu;

Step Cursor::step() {
  if (os::glibc::is_context_bottom(registers_.pc())) return Step::finished;
  const std::optional<Image> image = Image::containing(registers_.pc() - 1);
  const std::optional<Row> row = image ? find_row(*image, registers_.pc() - 1) : std::nullopt;
  if (row) return step_by(*image, *row);
  return image && cpu::is_signal_return(image->bytes_from(registers_.pc())) ? step_out_of_handler()
                                                                            : step_in_generated_code();
}

/// For a sigreturn that has no unwind tables.
[[gnu::noinline, gnu::no_sanitize_address]] Step Cursor::step_out_of_handler() {
  const Range context = cpu::signal_context_at(registers_.sp());
  function_left_ = 0;
  if (context.empty() || !memory_.can_read(context)) return Step::lost;
  registers_ = cpu::Registers::interrupted(*os::pointer_to<const ucontext_t>(context.begin));
  return Step::moved;
}

[[gnu::noinline]] Step Cursor::step_in_generated_code() {
  const Address instruction = registers_.pc() - 1;
  const std::optional<RegisteredEntry> entry = generated_code->find(instruction);
  const std::optional<Row> row = entry ? read_row(entry->image(), entry->description, instruction) : std::nullopt;
  return row ? step_by(entry->image(), *row) : step_by_frame_pointer();
}

Step Cursor::step_by(const Image& image, const Row& row) {
  using Kind = Recovery::Kind;
  std::optional<Address> cfa;
  const auto recover = [&](const Recovery& recovery) -> std::optional<Address> {
    const auto offset = static_cast<Address>(recovery.operand);
    switch (recovery.kind) {
      case Kind::at_cfa_offset:
        return memory_.read(cfa.value_or(0) + offset);
      case Kind::cfa_offset:
        return cfa.value_or(0) + offset;
      case Kind::register_offset:
        return registers_.has(recovery.base) ? std::optional(registers_[recovery.base] + offset) : std::nullopt;
      case Kind::expression:
        return evaluate(row.expression(image, recovery), cfa, registers_, memory_);
      case Kind::at_expression:
        return memory_.read(evaluate(row.expression(image, recovery), cfa, registers_, memory_).value_or(0));
      default:
        return std::nullopt;
    }
  };

  function_left_ = row.function;
  if (row.recover.registers[row.return_column].kind == Kind::undefined) return Step::finished;
  cfa = recover(row.recover.cfa);
  if (!cfa) return Step::lost;

  cpu::Registers caller;
  caller.set(cpu::stack_pointer, *cfa);
  for (unsigned number = 0; number < cpu::register_count; ++number) {
    const Recovery& recovery = row.recover.registers[number];
    if (recovery.kind == Kind::unchanged && (cpu::callee_saved >> number & 1) != 0 && registers_.has(number)) {
      caller.set(number, registers_[number]);
    } else if (const std::optional<Address> value = recover(recovery)) {
      caller.set(number, *value);
    }
  }
  if (!caller.has(row.return_column)) return Step::lost;
  const Address return_address = cpu::without_signature(caller[row.return_column]);
  if (!row.signal_frame) caller.forget(row.return_column);
  caller.set(cpu::program_counter, return_address);
  if (row.signal_frame) {
    caller.set(cpu::program_counter, caller.pc() + 1);
  } else if (caller.pc() == 0) {
    return Step::finished;
  } else if (caller.sp() == registers_.sp() && caller.pc() == registers_.pc()) {
    return Step::lost;
  }
  registers_ = caller;
  return Step::moved;
}

/// Generated code, and code built without unwind tables, mostly keeps a frame pointer.
Step Cursor::step_by_frame_pointer() {
  constexpr std::size_t largest_frame = 1 << 20;
  function_left_ = 0;
  // The loader's entry, from which constructors are called, has no tables either.
  if (os::glibc::main_stack_top() - registers_.sp() <= cpu::frame_record_size) return Step::finished;
  const Address frame = registers_[cpu::frame_pointer];
  if (frame - registers_.sp() > largest_frame || frame % sizeof(Address) != 0 ||
      !memory_.can_read({frame, frame + cpu::frame_record_size})) {
    return Step::lost;
  }
  const Address caller_frame = StackMemory::word_at(frame);
  const Address return_address = StackMemory::return_address_at(frame + sizeof(Address));
  // The register may hold anything, so believe it only if it leads to a module or to a further frame.
  const bool chained = caller_frame > frame && caller_frame - frame <= largest_frame;
  if (return_address < os::cpu::smallest_page_size || return_address >> cpu::address_bits != 0) return Step::lost;
  if (!chained && !Image::containing(return_address - 1)) return Step::lost;

  registers_ = {};
  registers_.set(cpu::program_counter, return_address);
  registers_.set(cpu::stack_pointer, frame + cpu::frame_record_size);
  registers_.set(cpu::frame_pointer, caller_frame);
  if constexpr (!cpu::call_pushes_return_address) find_stack_pointer();
  return Step::moved;
}

/// Where a record can lie anywhere in its frame, it gives only a lower bound. The caller's own record says more, if its
/// tables tell how far above the stack pointer that lies.
[[gnu::noinline]] void Cursor::find_stack_pointer() {
  const std::optional<Image> image = Image::containing(registers_.pc() - 1);
  const std::optional<Row> row = image ? find_row(*image, registers_.pc() - 1) : std::nullopt;
  if (!row || row->recover.cfa.kind != Recovery::Kind::register_offset || row->recover.cfa.base != cpu::stack_pointer)
    return;
  const Recovery& record = row->recover.registers[cpu::frame_pointer];
  const Address sp =
      registers_[cpu::frame_pointer] - static_cast<Address>(std::int64_t{record.operand} + row->recover.cfa.operand);
  if (record.kind == Recovery::Kind::at_cfa_offset && sp > registers_.sp()) registers_.set(cpu::stack_pointer, sp);
}

}  // namespace bt::capture
