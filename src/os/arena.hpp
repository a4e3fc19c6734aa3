#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "os/range.hpp"

namespace bt::os {

/// Hands out zeroed memory that stays where it is until the arena dies. Its user holds a lock.
class Arena {
 public:
  /// A dense arena expects every byte to be written soon, and asks for huge pages once it is large.
  enum class Use : std::uint8_t { dense, sparse };

  constexpr explicit Arena(Use use = Use::dense) : use_(use) {}
  Arena(const Arena&) = delete;
  ~Arena();

  /// Null if there is no room.
  void* allocate(std::size_t size, std::size_t alignment);

  /// For types whose zeroed bytes are a valid value.
  template <class T>
  T* make(std::size_t count = 1) {
    return static_cast<T*>(allocate(count * sizeof(T), alignof(T)));  // NOLINT(bugprone-sizeof-expression)
  }

  /// A copy, followed by a NUL. Empty if there is no room.
  std::string_view copy(std::string_view text);

  std::size_t reserved() const { return reserved_; }

 private:
  struct Chunk {
    Chunk* previous;
    std::size_t size;
  };
  bool add_chunk(std::size_t needed);

  Use use_;
  Chunk* chunk_ = nullptr;
  Address next_ = 0;
  std::size_t reserved_ = 0;
};

}  // namespace bt::os
