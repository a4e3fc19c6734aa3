#pragma once

#include <unistd.h>

#include <string_view>

#include "report/printable.hpp"
#include "run/descriptor.hpp"
#include "store/credentials.hpp"

namespace bt::service {

/// One line on standard error, in one write, whatever a client has put in `text`.
inline void log_line(std::string_view text) {
  static_cast<void>(run::write_all(STDERR_FILENO, report::printable(store::without_credentials(text)) + '\n'));
}

}  // namespace bt::service
