// Captures on behalf of a public function's caller, so that no trace starts with frames of ours.
#pragma once

#include <backtrack/trace.hpp>
#include <vector>

namespace bt::library {

/// The frame of the function that declares it, which can then end in no tail call that would take the frame away.
class OwnFrame {
 public:
  using CallFrame = backtrack::detail::CallFrame;

  [[gnu::always_inline]] explicit OwnFrame(CallFrame frame = backtrack::detail::own_frame()) : frame_(frame) {}
  OwnFrame(const OwnFrame&) = delete;
  [[gnu::always_inline]] ~OwnFrame() { asm volatile(""); }

  operator CallFrame() const { return frame_; }

 private:
  CallFrame frame_;
};

template <std::size_t Capacity = 16>
backtrack::BasicTrace<Capacity> trace_above(backtrack::detail::CallFrame frame, backtrack::Unwinder unwinder) {
  return backtrack::BasicTrace<Capacity>(backtrack::detail::Request{.frame = frame, .unwinder = unwinder});
}

std::vector<backtrack::Address> capture_n_above(backtrack::detail::CallFrame frame, std::size_t max, std::size_t skip,
                                                backtrack::Unwinder unwinder);

}  // namespace bt::library
