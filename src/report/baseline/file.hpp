// The findings that a project knows of already, and their file. docs/baselines.md describes the format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/model/report.hpp"

namespace bt::report {

struct Baseline {
  std::string file;
  std::vector<BaselineEntry> entries;
};

/// Throws InputError.
Baseline parse_baseline(std::string file, std::string_view text);

/// The text of a file, in which the entries are sorted.
std::string format_baseline(std::vector<BaselineEntry> entries);

/// `leak`, `reachable`, or an error's or a resource's kind.
std::string_view name(const FindingKind& kind);

/// An entry's first line: `leak of 32 B from new`.
std::string heading(const BaselineEntry& entry);

}  // namespace bt::report
