#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace bt::track {

/// Chooses the blocks whose stacks are taken. It marks a thread's allocated bytes at random, with gaps that are
/// exponentially distributed, and chooses each block that has a mark. So a block of size Z is chosen with probability
/// `1 - exp(-Z / interval)` whatever came before it, and no rhythm of the program's can keep step.
///
/// A process has one that is started. It uses no floating point, whose flags and traps are the program's.
class ByteSampler {
 public:
  /// Before there is another thread. Nothing orders it for those that run when `start` is called.
  void set_interval(std::uint64_t interval) { interval_ = interval; }
  /// It starts afresh in a forked child, which would otherwise choose as its siblings do.
  void start(std::uint64_t seed);

  /// True for most blocks that are not chosen. If it is false, `chooses` decides.
  [[gnu::always_inline]] static bool passes_over(std::size_t size) {
    if (size >= room) [[unlikely]]
      return false;
    room -= size;
    return true;
  }

  bool chooses(std::size_t size);

 private:
  std::uint64_t draw_gap();

  /// One more than the bytes before the thread's next mark. Zero until its first is drawn.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local std::uint64_t room = 0;

  std::uint64_t interval_ = 0;
  std::atomic<std::uint64_t> state_ = 0;
};

}  // namespace bt::track
