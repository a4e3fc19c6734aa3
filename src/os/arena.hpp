#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "os/range.hpp"
#include "os/vector.hpp"

namespace bt::os {

/// Hands out zeroed memory that stays where it is until the arena dies. Its user holds a lock.
class Arena {
 public:
  /// Dense memory is all going to be written soon, and gets huge pages once there is much of it. An arena serves one
  /// use.
  enum class Use : std::uint8_t { dense, sparse };

  constexpr Arena() = default;
  Arena(const Arena&) = delete;
  ~Arena();

  /// Null if there is no room.
  void* allocate(std::size_t size, std::size_t alignment, Use use = Use::dense);

  /// For types whose zeroed bytes are a valid value.
  template <class T>
  T* make(std::size_t count = 1, Use use = Use::dense) {
    return static_cast<T*>(allocate(count * sizeof(T), alignof(T), use));  // NOLINT(bugprone-sizeof-expression)
  }

  /// A copy, followed by a NUL. Empty if there is no room.
  std::string_view copy(std::string_view text);

  std::size_t reserved() const { return reserved_; }

 private:
  bool add_chunk(std::size_t needed, Use use);

  Vector<Range> chunks_;
  Range free_;
  std::size_t reserved_ = 0;
};

}  // namespace bt::os
