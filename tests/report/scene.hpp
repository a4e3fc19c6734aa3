// Snapshots made by hand, with symbols to match.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "report/build.hpp"
#include "report/text.hpp"
#include "symbols/source.hpp"

namespace bt::report::test {

inline constexpr const char* app = "/home/ada/app";
inline constexpr const char* libc = "/lib/x86_64-linux-gnu/libc.so.6";

/// A frame. An inlined one shares its return address with the next.
struct At {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::string module = app;  ///< Empty for generated code.
  bool inlined = false;
  std::string swift_name;
};

/// Its functions add to the process that was added last.
class Scene {
 public:
  /// Starts with the command: pid 100, which exited 0.
  Scene();

  snapshot::Snapshot& add_descendant(const std::string& executable);
  snapshot::Snapshot& last() { return snapshots.back(); }

  /// Each call gives the frames new return addresses, as another build or an unrolled loop would.
  snapshot::StackIndex stack(const std::vector<At>& frames, bool truncated = false);
  snapshot::GroupIndex add(const snapshot::Group& group);
  snapshot::GroupIndex leak(Amount amount, const std::vector<At>& frames,
                            std::optional<snapshot::GroupIndex> owner = {});
  snapshot::RootIndex global(const std::string& name);

  Report report(const Settings& settings = {});
  std::string text(const Settings& settings = {}, const TextStyle& style = {});

  std::vector<snapshot::Snapshot> snapshots;
  std::map<std::string, std::string> problems;  ///< By module.
  std::size_t lookups = 0;                      ///< Modules that the last report opened.

 private:
  class Symbols;
  class Source;

  snapshot::ModuleIndex module(const std::string& path);

  std::vector<symbols::InlineChain> code_;  ///< By address.
  std::vector<std::string> data_;           ///< By address.
};

}  // namespace bt::report::test
