#pragma once

#include <cstring>
#include <optional>

#include "os/cpu.hpp"
#include "os/range.hpp"

namespace bt::capture {

/// The part of the calling thread's own stack that is known to be readable.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local os::Range known_stack;

/// Keeps one walk's reads inside memory that is known to be readable, so that a bad unwind rule ends the trace and
/// never the program. What it learns about the thread's own stack is kept. Any other stack, such as a coroutine's, may
/// be unmapped tomorrow, so there each walk asks the kernel about each further page.
class StackMemory {
 public:
  /// `sp` is a stack pointer of the calling thread, at or above the present one.
  explicit StackMemory(os::Address sp) : readable_(known_stack) {
    if (!readable_.contains(sp)) [[unlikely]]
      readable_ = find_stack(sp);
  }

  /// For a stack of another thread.
  constexpr StackMemory() = default;

  bool can_read(os::Range range) { return readable_.contains(range) || probe(range); }

  std::optional<os::Address> read(os::Address address) {
    if (address > ~sizeof(os::Address) || !can_read({address, address + sizeof(os::Address)})) return std::nullopt;
    return word_at(address);
  }

  [[gnu::no_sanitize_address, gnu::no_sanitize_thread]] static os::Address word_at(os::Address address) {
    using Unaligned [[gnu::aligned(1), gnu::may_alias]] = os::Address;
    return *reinterpret_cast<const Unaligned*>(address);
  }

  [[gnu::always_inline]] static os::Address return_address_at(os::Address address) {
    return os::cpu::without_signature(word_at(address));
  }

 private:
  static os::Range find_stack(os::Address sp);
  bool probe(os::Range range);

  os::Range readable_;
};

}  // namespace bt::capture
