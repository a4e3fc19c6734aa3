#pragma once

#include <atomic>
#include <cstddef>
#include <span>

#include "capture/image.hpp"
#include "capture/stack.hpp"
#include "os/arena.hpp"
#include "os/mutex.hpp"
#include "os/stable_list.hpp"

namespace bt::capture {

/// A walk's result, before it is kept.
struct Trace {
  std::span<const Address> frames;
  bool truncated = false;
  Tag tag{};
  const Layout* layout = nullptr;  ///< Only if it is repeatable.
};

/// Keeps each distinct stack once, for good. Finding one takes no lock. Nor does adding most, while there is one
/// thread: the lock's two system calls would cost as much as the walk.
class StackTable {
 public:
  /// Past this many bytes, a new stack is cut to its first frame.
  static constexpr std::size_t default_budget = std::size_t{1} << 30;

  constexpr StackTable() = default;

  /// Null if there is no room at all.
  const Stack* intern(const Trace& trace, std::size_t budget = default_budget);

  const Stack& operator[](StackId id) const { return *stacks_[static_cast<std::uint32_t>(id) - 1]; }
  StackId next_id() const { return StackId{count_ + 1}; }

  /// Whether any stack was cut or lost for want of room.
  bool overflowed() const { return overflowed_; }

  /// Makes sure that no stack from `first` on with a frame in `code` is found again.
  void retire(Range code, StackId first);

 private:
  /// An open-addressed table. An entry is a stack's id under the upper half of its hash.
  struct Index {
    std::size_t mask;
    std::atomic<std::uint64_t>* entries;
  };

  const Stack* find(const Trace& trace, std::uint32_t hash) const;
  /// Null unless room was made for it. A signal handler may come back in.
  const Stack* add(const Trace& trace, std::uint32_t hash);
  bool make_room_for(const Trace& trace);
  bool make_room_in_index();

  os::Mutex mutex_;
  os::Arena arena_;
  os::StableList<Stack*> stacks_;  ///< Null past `count_`, and for one that is being added.
  std::atomic<std::uint32_t> count_ = 0;
  /// Memory for the next stacks.
  std::atomic<Address> room_begin_ = 0;
  std::atomic<Address> room_end_ = 0;
  std::atomic<const Index*> index_ = nullptr;
  std::atomic<bool> full_ = false;
  std::atomic<bool> overflowed_ = false;
};

}  // namespace bt::capture
