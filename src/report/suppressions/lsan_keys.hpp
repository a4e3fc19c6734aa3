// The keys of LSAN_OPTIONS that concern a report.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/snapshot.hpp"

namespace bt::report {

struct LsanKeys {
  std::string suppressions;  ///< A path, or empty.
  std::string log_path;
  std::optional<int> exit_code;
  bool print_suppressions = true;
  std::string problem;  ///< The first value that made no sense, and was passed over.

  /// Ours, overridden by the keys of `text`.
  LsanKeys with(std::string_view text) const;
};

/// A sentence for each key of a process's options that would change LeakSanitizer's verdict, and does not change ours.
std::vector<std::string> unheeded_lsan_keys(std::string_view text);

/// Where LeakSanitizer would find the file: from the process's directory, or else beside its executable. If it is in
/// neither, then `path` as it is.
std::string locate_suppressions(const std::string& path, const snapshot::Process& process);

}  // namespace bt::report
