#pragma once

#include <unistd.h>

#include <string_view>

#include "posix/descriptor.hpp"
#include "report/printable.hpp"
#include "store/credentials.hpp"

namespace bt::service {

/// One line on standard error, in one write, whatever a client has put in `text`.
inline void log_line(std::string_view text) {
  static_cast<void>(posix::write_all(STDERR_FILENO, report::printable(store::without_credentials(text)) + '\n'));
}

}  // namespace bt::service
