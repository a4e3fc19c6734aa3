#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "symbols/build.hpp"
#include "symbols/module_files.hpp"

namespace bt::store {

/// One stored index.
struct Entry {
  symbols::Build build;  ///< Only the id, if the index is damaged.
  std::uint64_t bytes = 0;
  std::string warning;  ///< What the debug files lacked, or how the index is damaged.
  bool damaged = false;
};

struct Added {
  Entry entry;          ///< What the store has now.
  bool is_new = false;  ///< Otherwise it had as much already.
};

/// A place that keeps indexes by build id. As a Source, it knows only modules that have one, and throws
/// index::Damaged from `open` or from a lookup rather than answer wrongly. Safe across threads and processes.
class Store : public symbols::Source {
 public:
  /// Indexes the module's files. An index appears whole or not at all, and never replaces a more detailed one. Throws
  /// if the files are corrupt or the store cannot be written.
  virtual Added add(const symbols::Module& module, const symbols::Places& places) = 0;

  /// In the order of their ids.
  virtual std::vector<Entry> list() = 0;

  /// False if it was not there.
  virtual bool remove(const std::string& build_id) = 0;
};

/// Throws Error unless the module has an id that a store can keep it by.
inline void require_build_id(const symbols::Module& module) {
  if (module.build_id.empty()) throw symbols::Error(module.path + " has no build id. Link it with -Wl,--build-id");
  if (!symbols::is_build_id(module.build_id))
    throw symbols::Error(module.path + ": a build id must have 2 to 64 bytes");
}

/// Whether what `--store` names is a server, and not a directory.
inline bool is_url(std::string_view location) { return location.find("://") != std::string_view::npos; }

}  // namespace bt::store
