// What the report options mean, for every command that makes a report.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command_line/settings.hpp"
#include "cli/io/output.hpp"
#include "cli/reporting/baseline_output.hpp"
#include "cli/symbols/sources.hpp"
#include "report/build.hpp"
#include "report/model/report.hpp"
#include "snapshot/snapshot.hpp"

namespace bt::cli {

/// 0, 23 or 24.
int status_of(report::Verdict verdict);

/// Builds and prints reports. The constructor checks its options and reads their files, so call it before the work
/// begins.
class Reporter {
 public:
  /// `lsan` applies to every process, whose own LSAN_OPTIONS override it.
  explicit Reporter(const Settings& settings, Caching caching = Caching::in_background, report::LsanKeys lsan = {});

  /// For snapshots that were kept. Throws if an option asks for what they were taken without.
  void require_what_was_asked(std::span<const snapshot::Snapshot> snapshots) const;
  const report::Settings& rules() const { return report_settings_; }
  report::Report build(std::span<const snapshot::Snapshot> snapshots) const;
  std::string text(const report::Report& report, bool colour) const;

 private:
  Settings settings_;
  Caching caching_;
  report::Settings report_settings_;
};

/// The formats besides text, and the baseline, that the options ask for. The constructor checks their paths.
class ReportFiles {
 public:
  using Writer = void (*)(std::ostream&, const report::Report&);
  enum class Which : std::uint8_t { all, only_with_pid };

  explicit ReportFiles(const Settings& settings, Which which = Which::all);

  bool empty() const { return files_.empty() && !baseline_; }
  bool use_standard_output() const;
  /// Writes as many as it can. If any fails, it shows why and returns false.
  bool write(const report::Report& report, std::uint32_t pid) const;

 private:
  struct File {
    Output output;
    Writer writer;
  };

  std::vector<File> files_;
  std::optional<BaselineOutput> baseline_;
};

}  // namespace bt::cli
