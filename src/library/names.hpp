#pragma once

#include <backtrack/resolve.hpp>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <unordered_map>

#include "library/modules.hpp"
#include "symbols/file_source.hpp"
#include "symbols/resolver.hpp"

namespace bt::library {

/// Turns placed addresses into locations, and remembers a bounded number of answers. One thread at a time.
class Names {
 public:
  backtrack::Resolved resolve(std::span<const Placed> frames);

 private:
  /// Each module has its own resolver, since two with no build id may have had the same path.
  struct OfModule {
    symbols::Resolver resolver{symbols::file_source()};
    std::unordered_map<std::uint64_t, symbols::InlineChain> chains;
    std::string warning;
  };

  const symbols::InlineChain& chain_at(const Placed& frame, OfModule& names);

  /// By path and fingerprint, so that a build is read once, however often it is loaded.
  std::map<std::pair<std::string_view, std::string_view>, OfModule> modules_;
  std::size_t remembered_ = 0;
};

}  // namespace bt::library
