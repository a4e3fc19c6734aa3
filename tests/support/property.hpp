#pragma once

#include <rapidcheck.h>

#include <functional>

namespace bt::test {

/// Tries `property` on 100 inputs that it draws with `*rc::gen::...`, and fails the running test with the smallest
/// counterexample. The seed is fixed, so every run tries the same inputs.
void check_property(const std::function<void()>& property);

}  // namespace bt::test
