#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace bt::cli {

/// Hands over a file, or standard input for `-`, in pieces as they arrive. Throws std::system_error.
void read_pieces(const std::string& path, const std::function<void(std::string_view piece)>& take);

/// The same in whole lines, without their endings or a byte-order mark: all that have arrived, before waiting for
/// more. Throws if a line is longer than 1 MiB.
void read_lines(const std::string& path, const std::function<void(std::span<const std::string> lines)>& take);

}  // namespace bt::cli
