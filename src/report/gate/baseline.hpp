// The findings that a project knows of already, and their file. docs/baselines.md describes the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "snapshot/vocabulary.hpp"

namespace bt::report {

/// A leak is known by its allocator's family, since a compiler may turn malloc into calloc.
using FindingKind = std::variant<snapshot::Family, snapshot::BadFreeKind>;

/// One line of source that leaks or frees badly, reached in one way.
struct BaselineEntry {
  FindingKind kind;
  std::vector<std::string> functions;  ///< Innermost first.
  bool open = false;                   ///< There were more callers.
  std::uint64_t block_size = 0;        ///< A leak's mean. It only helps to choose between namesakes.
  std::uint32_t line = 0;              ///< In the file.
};

struct Baseline {
  std::string file;
  std::vector<BaselineEntry> entries;
};

/// Throws InputError.
Baseline parse_baseline(std::string file, std::string_view text);

/// The text of a file, in which the entries are sorted.
std::string format_baseline(std::vector<BaselineEntry> entries);

/// `leak`, or a bad free's kind.
std::string_view name(const FindingKind& kind);

/// An entry's first line: `leak of 32 B from new`.
std::string heading(const BaselineEntry& entry);

}  // namespace bt::report
