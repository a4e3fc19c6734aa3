// The functions that a program may define for LeakSanitizer to call.
#pragma once

#include <string_view>

#include "os/text.hpp"

namespace bt::runtime {

struct LsanDefaults {
  std::string_view options;
  std::string_view suppressions;
};

/// From the hooks that the program exports.
LsanDefaults exported_lsan_defaults();

// A program that was not linked with a checker exports none. These two look in its symbol table as well, which costs
// too much unless there is something to report.
LsanDefaults all_lsan_defaults();
bool program_turned_leak_checks_off(bool at_exit);

/// `defaults`, and then LSAN_OPTIONS, with the files that they include.
os::Text lsan_options_over(std::string_view defaults);

}  // namespace bt::runtime
