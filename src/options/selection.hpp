// Which programs --only and --skip mean.
#pragma once

#include <string_view>

namespace bt::options {

/// Whether `glob` (with `*`, `?` and `[...]`) matches all of `path`, or its file name. Allocates nothing.
bool matches(std::string_view glob, std::string_view path);

}  // namespace bt::options
