#pragma once

#include <linux/audit.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <array>

#include <cstddef>
#include <cstdint>

#include <elf.h>
#include <cstring>
#include <optional>
#include <span>

#include "os/range.hpp"

extern "C" {
void bt_call_on_stack(void* argument, void (*function)(void*), bt::os::Address top);
void bt_return_from_signal();
[[noreturn]] void bt_resume_system_call(const ucontext_t* context, std::uint64_t vector_components);
extern const char bt_resume_unblocked[], bt_resume_jump[], bt_suspend_again[], bt_suspend_woken[];
long bt_clone(unsigned long flags, bt::os::Address top, int (*function)(void*), void* argument);
}

namespace bt::os::cpu {

inline constexpr std::size_t page_size = 4096;
inline constexpr std::size_t huge_page_size = 2 << 20;
inline constexpr std::size_t cache_line_size = 64;
/// The kernel maps nothing higher unless a program asks it to.
inline constexpr unsigned address_bits = 47;
/// A function may keep data this far below its stack pointer.
inline constexpr std::size_t red_zone_size = 128;
inline constexpr unsigned elf_machine = EM_X86_64;
inline constexpr std::uint32_t audit_architecture = AUDIT_ARCH_X86_64;

/// Whether a relocation of this type fills a slot of the global offset table with a function's address.
constexpr bool binds_call(std::uint64_t type) { return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT; }

// Registers go by their DWARF numbers.
inline constexpr unsigned frame_pointer = 6;
inline constexpr unsigned stack_pointer = 7;
inline constexpr unsigned program_counter = 16;
inline constexpr unsigned register_count = 17;
/// A bit for each register that a call preserves: rbx, rbp and r12 to r15.
inline constexpr std::uint32_t callee_saved = 0xf048;

/// The registers of one frame. Those that are not known hold zero.
class Registers {
 public:
  bool has(unsigned number) const { return number < register_count && (known_ >> number & 1) != 0; }
  Address operator[](unsigned number) const { return values_[number]; }
  void set(unsigned number, Address value) {
    values_[number] = value;
    known_ |= 1U << number;
  }

  Address pc() const { return values_[program_counter]; }
  Address sp() const { return values_[stack_pointer]; }
  std::span<const Address> values() const { return values_; }

  /// Those of the calling function. They can be unwound for as long as it has not returned.
  [[gnu::always_inline]] static Registers here() {
    Registers registers;
    asm volatile(
        "movq %%rbx, 24(%0)\n movq %%rbp, 48(%0)\n movq %%rsp, 56(%0)\n"
        "movq %%r12, 96(%0)\n movq %%r13, 104(%0)\n movq %%r14, 112(%0)\n movq %%r15, 120(%0)\n"
        "leaq 0(%%rip), %%rax\n movq %%rax, 128(%0)"
        :
        : "D"(registers.values_.data())
        : "rax", "memory");
    registers.known_ = callee_saved | 1U << stack_pointer | 1U << program_counter;
    return registers;
  }

  /// Those of the code that a signal interrupted. The program counter is one more than the instruction's address, so
  /// that it reads like a return address.
  static Registers interrupted(const ucontext_t& context) {
    constexpr std::array<std::size_t, register_count> slots{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                            REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                            REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    Registers registers;
    for (unsigned number = 0; number < register_count; ++number) {
      registers.set(number, static_cast<Address>(context.uc_mcontext.gregs[slots[number]]));
    }
    ++registers.values_[program_counter];
    return registers;
  }

 private:
  std::array<Address, register_count> values_{};
  std::uint32_t known_ = 0;
};

/// A caller's registers as they will be when the call returns: all that most frames need to be unwound.
struct Caller {
  Address pc;
  Address sp;
  Address fp;
};

/// A call leaves its return address this far below the caller's stack pointer, which is the callee's CFA.
inline constexpr std::size_t return_slot = 8;

/// The frame of the caller, at a function's first instruction. `read(address)` gives an optional word of the stack.
Registers caller_at_entry(Registers registers, auto&& read) {
  registers.set(program_counter, read(registers.sp()).value_or(1));
  registers.set(stack_pointer, registers.sp() + return_slot);
  return registers;
}

/// A frame pointer points at the caller's frame pointer. The return address follows, and then the caller's frame.
inline constexpr std::size_t frame_record_size = 16;

/// The call that made the frame `__builtin_frame_address(0)`.
[[gnu::always_inline]] inline Caller caller_of(const void* frame) {
  const auto* record = static_cast<const Address*>(frame);
  return {.pc = record[1], .sp = address_of(frame) + frame_record_size, .fp = record[0]};
}

/// The address of the calling thread's control block. Its thread-local storage lies just below.
inline Address thread_pointer() { return address_of(__builtin_thread_pointer()); }

/// A thread's static thread-local storage with its control block, which together have `size` bytes.
inline Range thread_storage(Address thread, std::size_t size, std::size_t control_block_size) {
  return {thread + control_block_size - size, thread + control_block_size};
}

/// The seventh argument of the call that returns to `pc` and `sp`, if the caller pushed it as a small constant just
/// before. The code and the stack must agree on it.
inline std::optional<long> constant_seventh_argument(Address pc, Address sp) {
  constexpr std::size_t reach = 40;
  const Address value = *pointer_to<const Address>(sp);
  if (value >> 16 != 0) return std::nullopt;
  const auto low = static_cast<std::uint8_t>(value);
  const std::array<std::uint8_t, 5> push{static_cast<std::uint8_t>(value < 0x80 ? 0x6a : 0x68), low,
                                         static_cast<std::uint8_t>(value >> 8)};
  const bool pushed = memmem(pointer_to(pc - reach), reach, push.data(), value < 0x80 ? 2 : push.size()) != nullptr;
  return pushed ? std::optional(static_cast<long>(value)) : std::nullopt;
}

/// The return address that makecontext left at the bottom of the context's stack.
inline Address bottom_return_address(const ucontext_t& made) {
  return *pointer_to<Address>(static_cast<Address>(made.uc_mcontext.gregs[REG_RSP]));
}

// Newer processors do not have these system calls.
inline constexpr long sys_epoll_wait = SYS_epoll_wait;
inline constexpr long sys_fork = SYS_fork;
inline constexpr long sys_pause = SYS_pause;
inline constexpr long sys_poll = SYS_poll;
inline constexpr long sys_select = SYS_select;

using SystemCallArguments = std::array<Address, 6>;

/// Returns the result, or minus the error number. It leaves errno alone, and is no cancellation point.
inline long system_call(long number, const SystemCallArguments& arguments) {
  // Register variables would not do: unoptimised or instrumented code makes calls between setting and using them.
  asm volatile("movq 24(%1), %%r10\n movq 32(%1), %%r8\n movq 40(%1), %%r9\n syscall"
               : "+a"(number)
               : "r"(arguments.data()), "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2])
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

/// Reads a word with the one instruction that `skip_failed_peek` knows.
[[gnu::always_inline]] inline Address peek(Address address) {
  asm volatile("movq (%%rax), %%rax" : "+a"(address));
  return address;
}

/// Zeroes `Size` bytes below the stack pointer, which by default is about what a walk of the stack uses. It returns
/// `kept`, without leaving it in memory. For a function that calls others, and so keeps nothing in its red zone.
template <std::size_t Size = 1536, class T>
[[gnu::always_inline]] inline T wipe_dead_stack(T kept) {
  if constexpr (Size <= 256) {  // A string instruction would take longer to start.
    asm volatile(
        "pxor %%xmm0, %%xmm0\n .set offset, 0\n .rept %c1 / 16\n .set offset, offset - 16\n"
        "movups %%xmm0, offset(%%rsp)\n .endr"
        : "+r"(kept)
        : "i"(Size)
        : "xmm0", "memory");
  } else {
    asm volatile("leaq -%c1(%%rsp), %%rdi\n movl $%c1 / 8, %%ecx\n xorl %%eax, %%eax\n rep stosq"
                 : "+d"(kept)
                 : "i"(Size)
                 : "rax", "rcx", "rdi", "cc", "memory");
  }
  return kept;
}

/// Zeroes the registers that a call need not preserve, but for the one that returns `result`.
[[gnu::always_inline]] inline void* wipe_scratch_registers(void* result) {
  asm volatile(
      "xorl %%ecx, %%ecx\n xorl %%edx, %%edx\n xorl %%esi, %%esi\n xorl %%edi, %%edi\n"
      "xorl %%r8d, %%r8d\n xorl %%r9d, %%r9d\n xorl %%r10d, %%r10d\n xorl %%r11d, %%r11d"
      : "+a"(result)
      :
      : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc");
  return result;
}

/// Runs `work()` with the stack pointer at `top`.
template <class Work>
void call_on_stack(Address top, Work work) {
  bt_call_on_stack(&work, [](void* erased) { (*static_cast<Work*>(erased))(); }, top);
}

/// Defines the exported function `name`, of at most three integer arguments. It calls `hook` with them and then jumps
/// to the function that `hook` returns, which so sees the real caller's return address, and no frame of ours.
#define BT_INTERPOSE_WITHOUT_FRAME(name, hook)                                   \
  asm(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name \
      ":\n.cfi_startproc\n"                                                      \
      "subq $24, %rsp\n.cfi_adjust_cfa_offset 24\n"                              \
      "movq %rdi, (%rsp)\nmovq %rsi, 8(%rsp)\nmovq %rdx, 16(%rsp)\n"             \
      "call " #hook                                                              \
      "\nmovq (%rsp), %rdi\nmovq 8(%rsp), %rsi\nmovq 16(%rsp), %rdx\n"           \
      "addq $24, %rsp\n.cfi_adjust_cfa_offset -24\n"                             \
      "jmp *%rax\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

}  // namespace bt::os::cpu
