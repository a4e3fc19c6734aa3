// The unwind tables that JIT compilers register for their code. libgcc keeps them too, but takes a lock and allocates
// when it is asked.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>

#include "capture/image.hpp"
#include "os/arena.hpp"
#include "os/immortal.hpp"
#include "os/mutex.hpp"

namespace bt::capture {

/// An FDE, in the program's own memory.
struct RegisteredEntry {
  Address description = 0;
  std::array<Elf64_Phdr, 2> extents{};  ///< Its own, and its CIE's.

  /// For the readers of unwind tables. It points into this.
  Image image() const { return {.headers = extents}; }
};

/// Thread-safe. `find` takes no lock, and is safe in a signal handler.
class GeneratedCode {
 public:
  constexpr GeneratedCode() = default;

  /// `table` is what `__register_frame` takes: a list of CIEs and FDEs that ends in a zero, or for LLVM's libunwind a
  /// single FDE. What cannot be read, or finds no room, is passed over.
  void add(Address table);
  void remove(Address table);

  std::optional<RegisteredEntry> find(Address instruction) const;

 private:
  static constexpr unsigned page_bits = 12;
  static constexpr std::size_t bucket_count = 1 << 14;

  /// A function, in the chain of one of its pages. It is never unlinked, only used again, so a reader can always go on.
  struct Link {
    std::atomic<Address> description;  ///< Zero while it is unused. Stored last.
    std::atomic<Address> begin;
    std::atomic<Address> end;
    Link* next;
  };
  using Bucket = std::atomic<Link*>;

  void for_each_bucket(Address table, auto&& visit);

  os::Mutex mutex_;
  os::Arena arena_;
  std::atomic<Bucket*> buckets_ = nullptr;
};

inline constinit os::Immortal<GeneratedCode> generated_code;

}  // namespace bt::capture
