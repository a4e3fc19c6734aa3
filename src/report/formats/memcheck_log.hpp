// The log that `ctest -T memcheck` reads.
#pragma once

#include <string>
#include <string_view>

#include "report/model/report.hpp"

namespace bt::report {

/// Whether the file is named as ctest names its checker's logs.
bool is_memcheck_log(std::string_view path);

/// `text`, after a line in valgrind's words for each finding: ctest counts defects by those, and knows no others.
std::string memcheck_log(const Report& report, std::string_view text);

}  // namespace bt::report
