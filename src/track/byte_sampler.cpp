#include "track/byte_sampler.hpp"

#include <bit>

namespace bt::track {
namespace {

constexpr unsigned fraction_bits = 24;

/// The logarithm to base 2, in fixed point. Each squaring of the mantissa yields one more bit.
std::uint64_t binary_logarithm(std::uint64_t number) {
  std::uint64_t logarithm = static_cast<unsigned>(63 - std::countl_zero(number));
  std::uint64_t mantissa = number << std::countl_zero(number) >> 32;
  for (unsigned bit = 0; bit < fraction_bits; ++bit) {
    mantissa = mantissa * mantissa >> 31;
    const std::uint64_t carry = mantissa >> 32;
    mantissa >>= carry;
    logarithm = 2 * logarithm + carry;
  }
  return logarithm;
}

}  // namespace

void ByteSampler::start(std::uint64_t seed) {
  state_ = seed;
  room = 0;
}

bool ByteSampler::chooses(std::size_t size) {
  if (room == 0) room = draw_gap() + 1;
  if (passes_over(size)) return false;
  room = draw_gap() + 1;
  return true;
}

/// `-ln(uniform) * interval`, where the uniform number is SplitMix64's.
std::uint64_t ByteSampler::draw_gap() {
  std::uint64_t bits = state_.fetch_add(0x9e3779b97f4a7c15, std::memory_order_relaxed);
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  bits ^= bits >> 31;

  constexpr std::uint64_t ln_2 = 0xb17217f8;  // Times 2^32.
  const std::uint64_t halvings = (std::uint64_t{64} << fraction_bits) - binary_logarithm(bits | 1);
  return (halvings * ln_2 >> 32) * interval_ >> fraction_bits;
}

}  // namespace bt::track
