#include "os/sandbox.hpp"

#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace bt::os {
namespace {

/// The kernel's own bound on a thread's filters: their instructions, plus four for each.
constexpr std::size_t instruction_limit = 32768;
constexpr std::size_t filter_limit = 256;

struct StoredFilter {
  std::span<const sock_filter> program;
  std::atomic<bool> in_force;
};

constinit std::array<sock_filter, instruction_limit> stored_instructions{};
constinit std::array<StoredFilter, filter_limit> stored_filters{};
constinit std::atomic<std::size_t> instructions_used = 0;
constinit std::atomic<std::size_t> filters_used = 0;
/// Filters that did not fit. While there is one, nothing is known to be safe.
constinit std::atomic<std::size_t> filters_lost = 0;

std::uint32_t compute(unsigned operation, std::uint32_t left, std::uint32_t right) {
  switch (operation) {
    case BPF_ADD:
      return left + right;
    case BPF_SUB:
      return left - right;
    case BPF_MUL:
      return left * right;
    case BPF_DIV:
      return right == 0 ? 0 : left / right;
    case BPF_OR:
      return left | right;
    case BPF_AND:
      return left & right;
    case BPF_XOR:
      return left ^ right;
    case BPF_LSH:
      return left << (right & 31);
    case BPF_RSH:
      return left >> (right & 31);
    default:
      return -left;
  }
}

std::size_t jump_distance(const sock_filter& jump, std::uint32_t left, std::uint32_t right) {
  switch (BPF_OP(jump.code)) {
    case BPF_JA:
      return jump.k;
    case BPF_JEQ:
      return left == right ? jump.jt : jump.jf;
    case BPF_JGT:
      return left > right ? jump.jt : jump.jf;
    case BPF_JGE:
      return left >= right ? jump.jt : jump.jf;
    default:
      return (left & right) != 0 ? jump.jt : jump.jf;
  }
}

/// Interprets classic BPF, as far as seccomp admits it.
std::uint32_t run_filter(std::span<const sock_filter> program, const seccomp_data& data) {
  std::array<std::uint32_t, sizeof data / 4> input{};
  std::memcpy(input.data(), &data, sizeof data);
  std::array<std::uint32_t, BPF_MEMWORDS> scratch{};
  std::uint32_t a = 0;
  std::uint32_t x = 0;
  const auto load = [&](const sock_filter& step) -> std::uint32_t {
    switch (BPF_MODE(step.code)) {
      case BPF_ABS:
        return input[step.k / 4 % input.size()];
      case BPF_MEM:
        return scratch[step.k % scratch.size()];
      case BPF_LEN:
        return sizeof data;
      default:
        return step.k;
    }
  };
  for (std::size_t at = 0; at < program.size(); ++at) {
    const sock_filter& step = program[at];
    const std::uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
    switch (BPF_CLASS(step.code)) {
      case BPF_LD:
        a = load(step);
        break;
      case BPF_LDX:
        x = load(step);
        break;
      case BPF_ST:
        scratch[step.k % scratch.size()] = a;
        break;
      case BPF_STX:
        scratch[step.k % scratch.size()] = x;
        break;
      case BPF_ALU:
        a = compute(BPF_OP(step.code), a, operand);
        break;
      case BPF_JMP:
        at += jump_distance(step, a, operand);
        break;
      case BPF_RET:
        return BPF_RVAL(step.code) == BPF_A ? a : step.k;
      default:
        BPF_MISCOP(step.code) == BPF_TAX ? x = a : a = x;
        break;
    }
  }
  return SECCOMP_RET_KILL_PROCESS;
}

}  // namespace

bool filter_allows(std::span<const sock_filter> program, long number, const cpu::SystemCallArguments& arguments) {
  seccomp_data data{.nr = static_cast<int>(number), .arch = cpu::audit_architecture};
  std::ranges::copy(arguments, data.args);
  const std::uint32_t action = run_filter(program, data) & SECCOMP_RET_ACTION_FULL;
  return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

PendingFilter::PendingFilter(std::span<const sock_filter> program) : slot_(filters_used++) {
  const std::size_t first = instructions_used.fetch_add(program.size());
  if (slot_ >= filter_limit || first + program.size() > instruction_limit) {
    slot_ = filter_limit;
    ++filters_lost;
    return;
  }
  std::ranges::copy(program, stored_instructions.begin() + first);
  stored_filters[slot_].program = std::span(stored_instructions).subspan(first, program.size());
  stored_filters[slot_].in_force = true;
}

PendingFilter::~PendingFilter() {
  if (kept_) return;
  if (slot_ == filter_limit) {
    --filters_lost;
  } else {
    stored_filters[slot_].in_force = false;
  }
}

void obey_filter(std::span<const sock_filter> program) {
  const auto is_it = [&](const StoredFilter& filter) {
    return filter.in_force && std::ranges::equal(std::as_bytes(filter.program), std::as_bytes(program));
  };
  if (std::ranges::none_of(stored_filters, is_it)) PendingFilter(program).keep();
}

std::span<const sock_filter> strict_filter() {
  static constexpr std::array<sock_filter, 7> program{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_read, 4, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_write, 3, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_rt_sigreturn, 1, 0),
      BPF_STMT(BPF_RET, SECCOMP_RET_KILL_THREAD),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  }};
  return program;
}

bool is_sandboxed() { return filters_used != 0; }

bool sandbox_allows(long number, const cpu::SystemCallArguments& arguments) {
  const auto filters = std::span(stored_filters).first(std::min(filters_used.load(), filter_limit));
  return filters_lost == 0 && std::ranges::all_of(filters, [&](const StoredFilter& filter) {
           return !filter.in_force || filter_allows(filter.program, number, arguments);
         });
}

}  // namespace bt::os
