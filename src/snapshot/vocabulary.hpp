// The words that the runtime and the report share. Safe to include inside malloc.
// The enumerators' numbers are stored in snapshots: add to them, and never renumber.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace bt::snapshot {

/// A count of blocks, and their bytes as requested.
struct Amount {
  std::uint64_t bytes = 0;
  std::uint64_t blocks = 0;

  constexpr Amount& operator+=(const Amount& other) {
    bytes += other.bytes;
    blocks += other.blocks;
    return *this;
  }
  friend constexpr bool operator==(const Amount&, const Amount&) = default;
};

/// Functions of one family may release each other's blocks.
enum class Family : std::uint8_t { malloc, new_object, new_array, resource };

/// The function that made a block.
enum class Allocator : std::uint8_t {
  malloc,
  calloc,
  realloc,
  reallocarray,
  posix_memalign,
  aligned_alloc,
  memalign,
  valloc,
  pvalloc,
  new_object,
  new_object_nothrow,
  new_object_aligned,
  new_object_aligned_nothrow,
  new_array,
  new_array_nothrow,
  new_array_aligned,
  new_array_aligned_nothrow,
  resource,  ///< A std::pmr::memory_resource.
  mmap,      ///< Not a block, but a mapping of the program's own, or a piece of the break.
  last = mmap,
};

/// Whether the matching free has to be told the block's alignment.
constexpr bool needs_alignment_back(Allocator allocator) {
  return allocator == Allocator::new_object_aligned || allocator == Allocator::new_object_aligned_nothrow ||
         allocator == Allocator::new_array_aligned || allocator == Allocator::new_array_aligned_nothrow ||
         allocator == Allocator::resource;
}

constexpr bool asks_for_alignment(Allocator allocator) {
  return (allocator >= Allocator::posix_memalign && allocator <= Allocator::pvalloc) || needs_alignment_back(allocator);
}

/// The function that was asked to release a block.
enum class Deallocator : std::uint8_t { free, realloc, delete_object, delete_array, resource, last = resource };

struct FunctionInfo {
  std::string_view name;    ///< As reports show it.
  std::string_view symbol;  ///< As the linker knows it.
  Family family;
};

inline constexpr std::array<FunctionInfo, static_cast<std::size_t>(Allocator::last) + 1> allocators{{
    {"malloc", "malloc", Family::malloc},
    {"calloc", "calloc", Family::malloc},
    {"realloc", "realloc", Family::malloc},
    {"reallocarray", "reallocarray", Family::malloc},
    {"posix_memalign", "posix_memalign", Family::malloc},
    {"aligned_alloc", "aligned_alloc", Family::malloc},
    {"memalign", "memalign", Family::malloc},
    {"valloc", "valloc", Family::malloc},
    {"pvalloc", "pvalloc", Family::malloc},
    {"new", "_Znwm", Family::new_object},
    {"new", "_ZnwmRKSt9nothrow_t", Family::new_object},
    {"new", "_ZnwmSt11align_val_t", Family::new_object},
    {"new", "_ZnwmSt11align_val_tRKSt9nothrow_t", Family::new_object},
    {"new[]", "_Znam", Family::new_array},
    {"new[]", "_ZnamRKSt9nothrow_t", Family::new_array},
    {"new[]", "_ZnamSt11align_val_t", Family::new_array},
    {"new[]", "_ZnamSt11align_val_tRKSt9nothrow_t", Family::new_array},
    {"allocate", "allocate", Family::resource},
    {"mmap", "mmap", Family::malloc},
}};

inline constexpr std::array<FunctionInfo, static_cast<std::size_t>(Deallocator::last) + 1> deallocators{{
    {"free", "free", Family::malloc},
    {"realloc", "realloc", Family::malloc},
    {"delete", "_ZdlPv", Family::new_object},
    {"delete[]", "_ZdaPv", Family::new_array},
    {"deallocate", "deallocate", Family::resource},
}};

constexpr const FunctionInfo& info(Allocator allocator) { return allocators[static_cast<std::size_t>(allocator)]; }
constexpr const FunctionInfo& info(Deallocator deallocator) {
  return deallocators[static_cast<std::size_t>(deallocator)];
}

enum class BadFreeKind : std::uint8_t {
  double_free,
  unknown_pointer,
  interior_pointer,
  mismatched_family,
  mismatched_size,
  mismatched_alignment,
  last = mismatched_alignment,
};

constexpr std::string_view name(BadFreeKind kind) {
  constexpr std::array<std::string_view, 6> names{"double-free",       "unknown-pointer", "interior-pointer",
                                                  "mismatched-family", "mismatched-size", "mismatched-alignment"};
  return names[static_cast<std::size_t>(kind)];
}

/// After a mismatch the block is released all the same. The other kinds never reach the backing allocator.
constexpr bool releases_block(BadFreeKind kind) { return kind >= BadFreeKind::mismatched_family; }

enum class HeapErrorKind : std::uint8_t { overflow, underflow, use_after_free, last = use_after_free };

constexpr std::string_view name(HeapErrorKind kind) {
  constexpr std::array<std::string_view, 3> names{"overflow", "underflow", "use-after-free"};
  return names[static_cast<std::size_t>(kind)];
}

enum class Access : std::uint8_t { read, write, last = write };

constexpr std::string_view name(Access access) { return access == Access::read ? "read" : "write"; }

/// What memory that the program should not use is filled with. Eight such bytes are no address.
enum class Junk : std::uint8_t { unwritten, freed, last = freed };

constexpr std::string_view name(Junk junk) { return junk == Junk::unwritten ? "unwritten" : "freed"; }
constexpr std::uint8_t byte_of(Junk junk) { return junk == Junk::unwritten ? 0xab : 0xdf; }
constexpr std::uint64_t word_of(Junk junk) { return byte_of(junk) * (~std::uint64_t{0} / 0xff); }

/// The junk that `pointer` was read from, allowing for the offset of a member.
constexpr std::optional<Junk> junk_in(std::uint64_t pointer) {
  for (const Junk junk : {Junk::unwritten, Junk::freed}) {
    if (pointer >> 24 == word_of(junk) >> 24) return junk;
  }
  return std::nullopt;
}

/// In the order of the words of --track.
enum class ResourceKind : std::uint8_t { descriptor, thread, mapping, last = mapping };

constexpr std::string_view name(ResourceKind kind) {
  constexpr std::array<std::string_view, 3> names{"descriptor", "thread", "mapping"};
  return names[static_cast<std::size_t>(kind)];
}

/// How a stack came to be taken, under --sample.
enum class Sampling : std::uint8_t {
  none,       ///< As every stack is without that option. It stands for its own blocks.
  sampled,    ///< It stands for others too, which were passed over.
  unsampled,  ///< It has only the caller, of a call that was passed over.
  last = unsampled,
};

enum class Reachability : std::uint8_t {
  leaked,
  reachable,
  ignored,  ///< Out of reach, but the program said that it meant to leak it.
  last = ignored,
};

/// Where a pointer that keeps blocks alive was found.
enum class RootKind : std::uint8_t {
  global,     ///< In a module's data.
  stack,      ///< In a thread's stack or registers, or only the kernel has it (a signal stack).
  tls,        ///< In a thread's thread-local storage.
  mapping,    ///< In memory that the program mapped itself.
  loader,     ///< The dynamic loader made the block, and manages it in ways of its own.
  inherited,  ///< In a block that was made before the fork, or before the mark that the check starts from.
  last = inherited,
};

constexpr std::string_view name(RootKind kind) {
  constexpr std::array<std::string_view, 6> names{"global", "stack", "tls", "mapping", "loader", "inherited"};
  return names[static_cast<std::size_t>(kind)];
}

/// Why a process has no verdict on leaks.
enum class Unchecked : std::uint8_t {
  static_program,
  setuid,
  own_malloc,
  sanitizer,
  killed,  ///< It ended with no chance for a scan: by SIGKILL, or by a system call of its own making.
  still_running,
  write_failed,
  skipped,        ///< The user asked for that, so it does not fail a run.
  hidden_roots,   ///< A thread would not stop, or /proc could not be read.
  out_of_room,    ///< backtrack could not get memory of its own.
  sandboxed,      ///< A seccomp filter forbids the system calls that a scan needs.
  not_loaded,     ///< The preload did not get into the program.
  unknown_glibc,  ///< The C library differs from those that we know, in a way that can hide leaks.
  refused,        ///< Its options could not be honoured, so it was stopped before it began.
  attached,       ///< Its earlier blocks are unknown. The later ones are listed, all as reachable.
  last = attached,
};

constexpr std::string_view name(Unchecked reason) {
  constexpr std::array<std::string_view, 15> names{"static",        "setuid",        "own-malloc",   "sanitizer",
                                                   "killed",        "still-running", "write-failed", "skipped",
                                                   "hidden-roots",  "out-of-room",   "sandboxed",    "not-loaded",
                                                   "unknown-glibc", "refused",       "attached"};
  return names[static_cast<std::size_t>(reason)];
}

/// Why a record was written. A snapshot file holds one of the last three; a run's journal holds them all.
enum class Event : std::uint8_t {
  started,      ///< A new image runs. With `unchecked` set, it is not tracked, and only `ended` will follow.
  forked,       ///< This process is a new copy of `parent_pid`.
  executing,    ///< It is about to exec `executable` with `command`; `unchecked` is set if the preload cannot follow.
  exec_failed,  ///< The last `executing` came to nothing, and the image goes on.
  spawned,      ///< Written by the parent after posix_spawn, so maybe after the child's own records. `time` is from
                ///< before the call. Otherwise like `executing`.
  may_go_unchecked,  ///< If no `ended` follows, then `unchecked` is the reason.
  error,  ///< A bad free or a heap error, with its count so far. A later record of the same image with the same
          ///< `serial` replaces an earlier one.
  ended,  ///< The process is ending.
  live,   ///< A scan of a process that goes on.
  check,  ///< A scan that the program asked for, to get a verdict.
  last = check,
};

/// Places in a snapshot's lists.
enum class ModuleIndex : std::uint32_t {};
enum class StackIndex : std::uint32_t {};
enum class RootIndex : std::uint32_t {};
enum class GroupIndex : std::uint32_t {};

}  // namespace bt::snapshot
