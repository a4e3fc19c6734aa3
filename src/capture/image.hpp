#pragma once

#include <link.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "os/range.hpp"

namespace bt::capture {

using os::Address;
using os::Range;
using Bytes = std::span<const std::uint8_t>;

/// An executable or shared library as the loader mapped it. It holds until that is unloaded.
struct Image {
  const link_map* link = nullptr;
  Address bias = 0;  ///< Runtime address minus the virtual address in the file.
  std::span<const Elf64_Phdr> headers;

  /// Takes no lock, and is safe in a signal handler.
  static std::optional<Image> containing(Address address);

  bool is_main_program() const { return link->l_prev == nullptr && link->l_name[0] == '\0'; }
  Range range_of(const Elf64_Phdr& header) const {
    return {bias + header.p_vaddr, bias + header.p_vaddr + header.p_memsz};
  }
  /// From its first segment that has these flags to the end of its last.
  Range extent(std::uint32_t segment_flags = 0) const;
  /// The widest run of pages between two segments. Where the kernel mapped the image, others may map something there.
  Range gap() const;
  const Elf64_Phdr* find_header(std::uint32_t type) const;
  /// From `address` to the end of its segment. Empty if it is in no readable one.
  Bytes bytes_from(Address address) const;
  /// Empty if it has none.
  Bytes build_id() const;
};

}  // namespace bt::capture
