#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/symbols/sources.hpp"
#include "symbols/build.hpp"

namespace bt::cli {

/// The one image that addr2line or atos is asked about.
class ImageLookup {
 public:
  /// `path` is an ELF or Mach-O file, or a bundle. An `architecture` is needed where it has several. Throws if it
  /// cannot be read.
  ImageLookup(const std::string& path, const std::optional<std::string>& architecture, symbols::LineRule rule,
              const Settings& settings);

  const symbols::Build& build() const { return build_; }

  /// A chain for each virtual address. Whatever keeps names from being found is said on standard error, once.
  std::vector<symbols::InlineChain> find(std::vector<symbols::Address> addresses);

 private:
  symbols::Build build_;
  symbols::Module module_;
  symbols::Resolver resolver_;
  std::string warned_;
};

}  // namespace bt::cli
