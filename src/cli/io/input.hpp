#pragma once

#include <functional>
#include <span>
#include <string>

namespace bt::cli {

/// `posix::read_pieces` in whole lines, without their endings or a byte-order mark: all that have arrived, before
/// waiting for more. Throws if a line is longer than 1 MiB.
void read_lines(const std::string& path, const std::function<void(std::span<const std::string> lines)>& take);

}  // namespace bt::cli
