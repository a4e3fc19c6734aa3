#pragma once

#include <cstdint>
#include <string>

namespace bt::test {

/// The source of a C++ program with `chains` leaks. Each is reached through a few calls of random kinds, such as
/// constructors, lambdas and templates, which may or may not be inlined. The same seed gives the same program.
std::string generated_program(std::uint32_t seed, int chains);

}  // namespace bt::test
