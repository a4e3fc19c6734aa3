// One round of `backtrack watch`: the sites that grow fastest.
#pragma once

#include <cstddef>
#include <string>

#include "report/model/change.hpp"

namespace bt::growth {

struct Screen {
  std::size_t columns = 80;
  std::size_t rows = 24;
  bool colour = false;
};

/// Lines that fit the screen, under the heading `title`.
std::string watch_table(const report::Report& report, const report::Change& change, const std::string& title,
                        const Screen& screen);

/// Lines of fields with tabs between them, for a pipe. docs/growth.md lists the fields.
std::string watch_lines(const report::Report& report, const report::Change& change);

}  // namespace bt::growth
