#pragma once

#include <array>
#include <string>

namespace bt::test {

inline std::string library_program(const std::string& name) { return BACKTRACK_BUILD_DIR "/tests/library/" + name; }

/// The ways in which programs/build builds each of its programs.
inline constexpr std::array builds{"g++-O0", "g++-O2", "clang++-O0", "clang++-O2"};

}  // namespace bt::test
