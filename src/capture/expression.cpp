#include "capture/expression.hpp"

#include <dwarf.h>

#include <array>

#include "capture/byte_reader.hpp"

namespace bt::capture {
namespace {

std::optional<Address> combine(unsigned operation, Address left, Address right) {
  switch (operation) {
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_and:
      return left & right;
    case DW_OP_or:
      return left | right;
    case DW_OP_shl:
      return right < 64 ? left << right : 0;
    case DW_OP_shr:
      return right < 64 ? left >> right : 0;
    case DW_OP_ge:
      return static_cast<std::int64_t>(left) >= static_cast<std::int64_t>(right);
    default:
      return std::nullopt;
  }
}

class Evaluator {
 public:
  Evaluator(Bytes expression, const os::cpu::Registers& registers, StackMemory& memory)
      : reader_(expression), registers_(registers), memory_(memory) {}

  std::optional<Address> run(std::optional<Address> pushed) {
    if (pushed) push(pushed);
    while (!reader_.at_end()) {
      const unsigned operation = reader_.byte();
      if (operation == DW_OP_drop) {
        pop();
      } else {
        push(result_of(operation));
      }
    }
    const Address result = pop();
    return reader_.failed() ? std::nullopt : std::optional(result);
  }

 private:
  std::optional<Address> result_of(unsigned operation) {
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) return operation - DW_OP_lit0;
    if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
      const unsigned number = operation - DW_OP_breg0;
      return registers_.has(number) ? std::optional(registers_[number] + reader_.sleb128()) : std::nullopt;
    }
    switch (operation) {
      case DW_OP_const1u:
        return reader_.widened<std::uint8_t>();
      case DW_OP_const1s:
        return reader_.widened<std::int8_t>();
      case DW_OP_const2u:
        return reader_.widened<std::uint16_t>();
      case DW_OP_const2s:
        return reader_.widened<std::int16_t>();
      case DW_OP_const4u:
        return reader_.widened<std::uint32_t>();
      case DW_OP_const4s:
        return reader_.widened<std::int32_t>();
      case DW_OP_constu:
        return reader_.uleb128();
      case DW_OP_consts:
        return reader_.sleb128();
      case DW_OP_plus_uconst:
        return pop() + reader_.uleb128();
      case DW_OP_deref:
        return memory_.read(pop());
      case DW_OP_dup:
        return size_ == 0 ? std::nullopt : std::optional(values_[size_ - 1]);
      default: {
        const Address right = pop();
        return combine(operation, pop(), right);
      }
    }
  }

  void push(std::optional<Address> value) {
    if (!value || size_ == values_.size()) return reader_.fail();
    values_[size_++] = *value;
  }

  Address pop() {
    if (size_ != 0) return values_[--size_];
    reader_.fail();
    return 0;
  }

  ByteReader reader_;
  const os::cpu::Registers& registers_;
  StackMemory& memory_;
  std::array<Address, 8> values_{};
  std::size_t size_ = 0;
};

}  // namespace

std::optional<Address> evaluate(Bytes expression, std::optional<Address> pushed, const os::cpu::Registers& registers,
                                StackMemory& memory) {
  return Evaluator(expression, registers, memory).run(pushed);
}

}  // namespace bt::capture
