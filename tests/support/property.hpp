#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <functional>

namespace bt::test {

/// Tries `property` on 100 inputs that it draws with `*rc::gen::...`, and fails the running test with the smallest
/// counterexample. The seed is fixed, so every run tries the same inputs.
void check_property(const std::function<void()>& property);

/// Draws a number for a property, from the whole range even on its first tries.
std::uint64_t any_below(std::uint64_t limit);

}  // namespace bt::test
