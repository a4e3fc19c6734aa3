// The parts of a snapshot. Those with text or lists come in two forms: the runtime, which cannot allocate, writes
// `Borrowed` ones, and everybody else uses the owning aliases of snapshot.hpp.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "snapshot/vocabulary.hpp"

namespace bt::snapshot {

struct Borrowed {
  using Text = std::string_view;
  template <class T>
  using List = std::span<const T>;
};

template <class Storage>
struct BasicModule {
  typename Storage::Text path;
  typename Storage::Text build_id;  ///< In lower-case hex. Empty if the file has none.

  friend bool operator==(const BasicModule&, const BasicModule&) = default;
};

/// A virtual address in a module's file, or a plain runtime address where no module lay (generated code).
struct Place {
  std::optional<ModuleIndex> module;
  std::uint64_t offset = 0;

  friend bool operator==(const Place&, const Place&) = default;
};

template <class Storage>
struct BasicStack {
  /// Return addresses, innermost first: the call is at `offset - 1`. A frame that a signal interrupted is stored as its
  /// instruction's address plus one, so that the same holds.
  typename Storage::template List<Place> frames;
  bool truncated = false;
  Sampling sampling = Sampling::none;

  friend bool operator==(const BasicStack&, const BasicStack&) = default;
};

template <class Storage>
struct BasicRoot {
  RootKind kind = RootKind::global;
  Place place;                  ///< For a global, where the pointer is.
  typename Storage::Text name;  ///< A thread's name, or a mapping's path.

  friend bool operator==(const BasicRoot&, const BasicRoot&) = default;
};

/// Blocks that were made alike and are held alike. Groups form a forest, in which an owner stands before what it owns.
/// Every block is in one group. A chain that comes back to a stack that is already on it, as in a list or a tree, is
/// folded into that earlier group.
///
/// Amounts are exact under --sample too. The blocks of a sampled stack's group differ in size by an eighth at most, so
/// their mean gives their weight. Those of an unsampled leak's group lie between the same powers of two.
///
/// Mappings have reachable groups too, of their resident bytes, which count in no total. One that nothing points to has
/// neither an owner nor a root.
struct Group {
  Reachability reachability = Reachability::leaked;
  std::optional<GroupIndex> owner;  ///< The group whose blocks point to these. A leaked group without one is a leak.
  std::optional<RootIndex> root;    ///< For a reachable group with no owner, what holds it.
  StackIndex stack{};
  Allocator allocator = Allocator::malloc;
  std::uint64_t alignment = 0;
  Amount amount;         ///< Without what it owns.
  bool resized = false;  ///< realloc made them from other blocks, and not from a null pointer.

  friend bool operator==(const Group&, const Group&) = default;
};

/// Bad frees of one kind with the same stacks. The address, sizes and thread are those of the first.
template <class Storage>
struct BasicBadFree {
  std::uint32_t serial = 0;  ///< Tells it from the other bad frees and heap errors of its process image.
  BadFreeKind kind = BadFreeKind::double_free;
  std::uint64_t count = 1;
  std::uint64_t address = 0;  ///< The pointer that was passed.
  Deallocator deallocator = Deallocator::free;
  std::optional<std::uint64_t> claimed_size;       ///< What a sized delete said.
  std::optional<std::uint64_t> claimed_alignment;  ///< What an aligned delete said.
  bool aborted = false;                            ///< The program was stopped here.
  std::uint32_t thread_id = 0;
  typename Storage::Text thread_name;
  StackIndex stack{};

  // Of the block, where one is known.
  std::optional<std::uint64_t> block_address;
  std::optional<std::uint64_t> size;
  std::optional<std::uint64_t> alignment;
  std::optional<Allocator> allocator;
  std::optional<StackIndex> allocated;
  std::optional<StackIndex> freed;

  friend bool operator==(const BasicBadFree&, const BasicBadFree&) = default;
};

/// Reads or writes outside a live block, of one kind and with the same stacks. The details are those of the first.
template <class Storage>
struct BasicHeapError {
  std::uint32_t serial = 0;
  HeapErrorKind kind = HeapErrorKind::overflow;
  Access access = Access::write;
  std::uint64_t count = 1;
  std::uint64_t address = 0;
  bool exact = false;    ///< The access itself was caught. Otherwise only the damage that it did was noticed.
  bool guarded = false;  ///< The block lay against a guard page.
  bool aborted = false;
  std::uint32_t thread_id = 0;
  typename Storage::Text thread_name;
  std::optional<StackIndex> stack;  ///< Of the access, or else of the call that noticed. None if a scan did.

  std::uint64_t block_address = 0;
  std::uint64_t size = 0;
  Allocator allocator = Allocator::malloc;
  StackIndex allocated{};
  std::optional<StackIndex> freed;

  friend bool operator==(const BasicHeapError&, const BasicHeapError&) = default;
};

/// Something that a reader of the report should know, such as a limit that was reached.
template <class Storage>
struct BasicNote {
  typename Storage::Text kind;
  typename Storage::Text text;

  friend bool operator==(const BasicNote&, const BasicNote&) = default;
};

template <class Storage>
struct BasicProcess {
  Event event = Event::ended;
  std::uint64_t time = 0;  ///< Nanoseconds since the Unix epoch.
  std::uint32_t pid = 0;
  std::uint32_t parent_pid = 0;
  std::uint64_t pid_namespace = 0;  ///< The namespace's inode number, or 0 if it is not known.
  bool descendant = false;          ///< It is not the command that the user started.
  typename Storage::Text executable;
  typename Storage::template List<typename Storage::Text> command;
  typename Storage::Text directory;  ///< The working directory when the image started.
  std::optional<std::uint32_t> exit_code;
  std::optional<std::uint32_t> signal;
  std::optional<StackIndex> crash;  ///< Where the fatal signal struck.
  std::optional<Unchecked> unchecked;
  /// Rules that the program carries itself, in LeakSanitizer's format.
  typename Storage::Text suppressions;
  /// Its own defaults for LSAN_OPTIONS, and then that variable. Later keys win.
  typename Storage::Text lsan_options;

  bool runs_command = false;          ///< A descendant that runs the same program as the command.
  std::optional<Junk> junk_pointer;   ///< It crashed on a pointer that was read from this.
  std::uint64_t sample_interval = 0;  ///< The mean of the bytes between two stacks, or 0 if all were taken.

  friend bool operator==(const BasicProcess&, const BasicProcess&) = default;
};

/// A descriptor that is open, a thread that was never joined, or a mapping that nothing points to.
template <class Storage>
struct BasicResource {
  ResourceKind kind = ResourceKind::descriptor;
  std::uint64_t bytes = 0;      ///< Of a thread's stack, or of a mapping.
  typename Storage::Text what;  ///< A path, `socket`, a thread's name.
  StackIndex stack{};           ///< Empty if its making was not seen.

  friend bool operator==(const BasicResource&, const BasicResource&) = default;
};

/// Resident bytes.
template <class Storage>
struct BasicMemory {
  typename Storage::Text allocator;
  std::uint64_t peak_resident = 0;
  std::uint64_t live = 0;
  std::uint64_t idle = 0;  ///< What the allocator holds beyond the live blocks.
  std::uint64_t mapped = 0;
  std::uint64_t stacks = 0;
  std::uint64_t files = 0;
  std::uint64_t backtrack = 0;
  std::uint64_t other = 0;

  std::uint64_t resident() const { return live + idle + mapped + stacks + files + backtrack + other; }
  friend bool operator==(const BasicMemory&, const BasicMemory&) = default;
};

/// What one stack has allocated. A realloc counts as a free and an allocation.
struct Tally {
  Amount allocated;
  std::uint64_t temporary = 0;  ///< Blocks that were freed before their thread allocated again.
  Amount at_peak;

  constexpr Tally& operator+=(const Tally& other) {
    allocated += other.allocated;
    temporary += other.temporary;
    at_peak += other.at_peak;
    return *this;
  }
  friend bool operator==(const Tally&, const Tally&) = default;
};

struct ProfiledSite {
  StackIndex stack{};
  Allocator allocator = Allocator::malloc;
  Tally tally;

  friend bool operator==(const ProfiledSite&, const ProfiledSite&) = default;
};

/// The heap's greatest size in each of a row of equal intervals, from the start of the process.
template <class Storage>
struct BasicTimeline {
  std::uint64_t interval = 0;  ///< In nanoseconds.
  typename Storage::template List<std::uint64_t> sizes;

  friend bool operator==(const BasicTimeline&, const BasicTimeline&) = default;
};

/// How much of a process had guard pages.
struct GuardCoverage {
  std::uint64_t blocks = 0;
  std::uint64_t all_blocks = 0;
  std::uint64_t sites = 0;
  std::uint64_t all_sites = 0;

  constexpr GuardCoverage& operator+=(const GuardCoverage& other) {
    blocks += other.blocks;
    all_blocks += other.all_blocks;
    sites += other.sites;
    all_sites += other.all_sites;
    return *this;
  }
  friend bool operator==(const GuardCoverage&, const GuardCoverage&) = default;
};

struct Totals {
  Amount reachable;
  bool reachable_listed = false;  ///< Whether the reachable blocks have groups, or only this sum.
  Amount held_by_exit;            ///< Those of them that only the stack of a thread which called exit leads to.

  friend bool operator==(const Totals&, const Totals&) = default;
};

}  // namespace bt::snapshot
