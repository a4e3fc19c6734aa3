#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/command_line/settings.hpp"
#include "cli/io/output.hpp"
#include "report/model/report.hpp"

namespace bt::cli {

/// The file of --write-baseline. The constructor checks that it can be written.
class BaselineOutput {
 public:
  explicit BaselineOutput(const Settings& settings);

  bool is_standard_output() const { return output_.is_standard_output(); }
  /// Says on standard error what it did. A run that failed leaves a file that exists as it is. Throws
  /// std::system_error.
  void write(const report::Report& report, std::uint32_t pid) const;

 private:
  std::string reason_to_keep(const std::string& path, const report::Report& report) const;

  std::string pattern_;
  std::optional<std::string> input_baseline_;
  Output output_;
};

}  // namespace bt::cli
