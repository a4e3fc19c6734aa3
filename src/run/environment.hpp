#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace bt::run {

/// The preload that was built or installed with this executable. Throws std::system_error if it is missing.
std::filesystem::path find_preload();

/// This process's environment, as `NAME=value` entries in their own order, with what the preload needs.
std::vector<std::string> command_environment(const std::filesystem::path& preload, const std::filesystem::path& journal,
                                             std::string_view options);

}  // namespace bt::run
