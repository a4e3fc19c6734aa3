#pragma once

#include <span>
#include <string>
#include <vector>

#include "symbols/build.hpp"

namespace bt::store {

struct FoundBuilds {
  std::vector<symbols::Build> builds;  ///< For each id its most detailed file, in the order of first meeting.
  std::vector<std::string> errors;
};

/// The builds in files, folders and .dSYM bundles. Inside a folder, links to folders are not followed, and files that
/// are not linked ELF or Mach-O images with an id are passed over. One that is named itself is an error, as is any
/// that is corrupt, and a folder that has nothing.
FoundBuilds find_builds(std::span<const std::string> paths);

}  // namespace bt::store
