#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "os/assert.hpp"
#include "os/pages.hpp"

namespace bt::os {

/// A growing array in the runtime's own memory. What does not fit is dropped: see `refusals`.
template <class T>
class Vector {
 public:
  constexpr Vector() = default;
  Vector(Vector&& other) noexcept { swap(other); }
  Vector& operator=(Vector&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Vector() {
    static_assert(std::is_trivially_copyable_v<T>);
    deallocate(static_cast<void*>(items_), capacity_ * item_size);
  }

  bool push_back(const T& item) {
    if (size_ == capacity_ && !reserve(size_ + 1)) return false;
    items_[size_++] = item;
    return true;
  }

  bool append(const T* items, std::size_t count) {
    if (!reserve(size_ + count)) return false;
    std::copy_n(items, count, end());
    size_ += count;
    return true;
  }

  /// New items are zero, unless the vector was longer before.
  bool resize(std::size_t size) {
    if (!reserve(size)) return false;
    size_ = size;
    return true;
  }

  bool reserve(std::size_t capacity) { return capacity <= capacity_ || grow(capacity); }
  void clear() { size_ = 0; }
  void pop_back() {
    BT_ASSERT(size_ != 0);
    --size_;
  }

  T* data() { return items_; }
  const T* data() const { return items_; }
  T* begin() { return items_; }
  const T* begin() const { return items_; }
  T* end() { return items_ + size_; }
  const T* end() const { return items_ + size_; }
  T& operator[](std::size_t index) { return items_[index]; }
  const T& operator[](std::size_t index) const { return items_[index]; }
  T& back() {
    BT_ASSERT(size_ != 0);
    return items_[size_ - 1];
  }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  static constexpr std::size_t item_size = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.

  void swap(Vector& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  [[gnu::noinline]] bool grow(std::size_t wanted) {
    const std::size_t capacity = std::max({wanted, 2 * capacity_, 512 / item_size});
    T* const items = static_cast<T*>(allocate(capacity * item_size));
    if (items == nullptr) return false;
    std::copy_n(items_, size_, items);
    // A fork may come between any two stores, and its child goes on with this vector.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    T* const old_items = std::exchange(items_, items);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    deallocate(static_cast<void*>(old_items), std::exchange(capacity_, capacity) * item_size);
    return true;
  }

  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace bt::os
