#pragma once

#include <span>
#include <string_view>

#include "os/range.hpp"
#include "os/text.hpp"
#include "os/vector.hpp"

namespace bt::os {

struct Mapping {
  Range range;
  int protection = 0;  ///< PROT_ bits.
  bool shared = false;
  bool has_file = false;
  std::uint64_t offset = 0;  ///< In the file.
  std::string_view name;     ///< A path, a label such as [heap], or nothing.
};

/// A process's address space at one moment, in order of address. Neighbours that are alike come as one.
class Mappings {
 public:
  /// This process's. Empty if /proc cannot be read.
  static Mappings read();
  /// From the text of a maps file, which may be another process's.
  static Mappings parse(Text text);

  std::span<const Mapping> all() const { return list_; }
  const Mapping* containing(Address address) const;

 private:
  Text text_;
  Vector<Mapping> list_;
};

}  // namespace bt::os
