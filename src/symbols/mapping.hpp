#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "posix/descriptor.hpp"
#include "symbols/cursor.hpp"

namespace bt::symbols {

struct Unmap {
  std::size_t size = 0;
  void operator()(char* start) const;
};

using Mapping = std::unique_ptr<char, Unmap>;

/// Writable zeroes, which cost nothing until they are touched. Throws Error.
Mapping map_zeroes(std::size_t size);

/// A regular file, mapped for reading.
class MappedFile {
 public:
  /// Throws Error with the bare cause. Never waits, even if `path` is a pipe.
  explicit MappedFile(const std::string& path);

  Bytes bytes() const { return {mapping_.get(), mapping_.get_deleter().size}; }

  /// Maps the file once more, over pages that the caller owns. Needs the descriptor.
  void map_at(char* page) const;

  /// The bytes stay. Inside somebody's program, a descriptor must not outlive the call that opened it.
  void close_descriptor() { descriptor_ = posix::Descriptor(); }

 private:
  posix::Descriptor descriptor_;
  Mapping mapping_;
};

}  // namespace bt::symbols
