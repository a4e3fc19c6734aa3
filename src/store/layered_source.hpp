#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "store/store.hpp"

namespace bt::store {

/// Below this much .debug_info, reading the file costs about as little as reading an index.
inline constexpr std::uint64_t least_dwarf_to_index = 1 << 20;
/// Above this, indexing takes more memory than should be spent unasked.
inline constexpr std::uint64_t most_dwarf_to_index = 1 << 30;

struct Layers {
  std::vector<std::shared_ptr<Store>> stores;
  symbols::Places places;
  /// If set, is told the path of each large debug file that had to be read for want of an index. From any thread.
  std::function<void(const std::string& path)> on_large_file;
};

/// Asks each store in turn, then the files on this machine, then `places.download`. It stops at the first that has all
/// of a module's lines, and otherwise takes the most detailed. An index that proves damaged is made again on the spot
/// if its debug file can be found, and is otherwise a problem.
std::unique_ptr<symbols::Source> layered_source(Layers layers);

}  // namespace bt::store
