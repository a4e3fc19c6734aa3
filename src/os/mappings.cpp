#include "os/mappings.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "os/proc.hpp"

namespace bt::os {
namespace {

/// 7f3a9c000000-7f3a9c021000 rw-p 00000000 fe:00 1835 /usr/lib/libc.so.6
Mapping parse_mapping(std::string_view line) {
  Mapping mapping;
  mapping.range.begin = to_number(take_until(line, "-"), 16).value_or(0);
  mapping.range.end = to_number(take_until(line, " "), 16).value_or(0);
  for (const char permission : take_until(line, " ")) {
    if (permission == 'r') mapping.protection |= PROT_READ;
    if (permission == 'w') mapping.protection |= PROT_WRITE;
    if (permission == 'x') mapping.protection |= PROT_EXEC;
    if (permission == 's') mapping.shared = true;
  }
  mapping.offset = to_number(take_until(line, " "), 16).value_or(0);
  mapping.has_file = take_until(line, " ") != "00:00";
  take_until(line, " ");
  mapping.name = without_leading(line, " ");
  return mapping;
}

}  // namespace

Mappings Mappings::read() { return parse(open_in_proc("thread-self/maps").read_all()); }

Mappings Mappings::parse(Text text) {
  Mappings mappings;
  mappings.text_ = std::move(text);
  for (std::string_view rest = mappings.text_; !rest.empty();) {
    Mapping mapping = parse_mapping(take_until(rest, "\n"));
    // The text comes in pieces, and our own buffer may have joined a neighbour between two of them.
    if (!mappings.list_.empty()) mapping.range.begin = std::max(mapping.range.begin, mappings.list_.back().range.end);
    if (!mapping.range.empty()) mappings.list_.push_back(mapping);
  }
  return mappings;
}

const Mapping* Mappings::containing(Address address) const {
  const auto* found = std::ranges::partition_point(list_, [&](const Mapping& m) { return m.range.end <= address; });
  return found != list_.end() && found->range.contains(address) ? found : nullptr;
}

}  // namespace bt::os
