// What apple/build made.
#pragma once

#include <fstream>
#include <string>

#include "fixture.hpp"
#include "symbols/build.hpp"

namespace bt::symbols::test {

inline Path apple(const std::string& name) { return Path(BACKTRACK_BUILD_DIR) / "tests/symbols/built-apple" / name; }

inline Path dsym_file(const std::string& architecture = "arm64") {
  return apple(architecture + "/My App.dSYM/Contents/Resources/DWARF/My App");
}

/// The offset of a symbol, such as `_stop`, or the one after the call to it: `after_stop`.
inline Address apple_offset(const std::string& label, const std::string& architecture = "arm64") {
  std::ifstream addresses(apple(architecture + "/addresses"));
  Address offset = 0;
  for (std::string name; addresses >> name >> std::hex >> offset;) {
    if (name == label) return offset;
  }
  throw std::runtime_error("the Apple fixture has no " + label);
}

/// `app.cpp:LINE`.
inline std::string apple_line(const std::string& mark) { return Path(marked("../apple/app.cpp", mark)).filename(); }

inline std::string apple_uuid(const std::string& architecture = "arm64") {
  return builds_in(dsym_file(architecture)).at(0).id;
}

}  // namespace bt::symbols::test
