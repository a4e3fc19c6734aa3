#include "cli/reporting/baseline_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "report/build.hpp"
#include "report/words.hpp"

namespace bt::cli {
namespace {

/// Of several commands some may be meant to fail, which is reason enough for a warning but not for keeping a file.
std::string trouble_with(const report::Report& report) {
  if (std::string trouble = report::what_went_wrong(report); !trouble.empty()) return trouble;
  const auto failed = std::ranges::count_if(report.processes, [](const report::Process& process) {
    return !process.descendant && process.exit_code.value_or(0) != 0;
  });
  return failed == 0 ? "" : report::counted(static_cast<std::uint64_t>(failed), "command") + " failed";
}

}  // namespace

BaselineOutput::BaselineOutput(const Settings& settings)
    : pattern_(settings.text(options::Id::write_baseline).value()),
      input_baseline_(settings.text(options::Id::baseline)),
      output_(pattern_) {}

std::string BaselineOutput::reason_to_keep(const std::string& path, const report::Report& report) const {
  if (report::none_checked(report)) return "nothing was checked";
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return {};
  if (report.verdict == report::Verdict::findings && input_baseline_ &&
      std::filesystem::equivalent(*input_baseline_, path, absent)) {
    return "there are new findings. To accept them, leave out --baseline";
  }
  return report::what_went_wrong(report);
}

void BaselineOutput::write(const report::Report& report, std::uint32_t pid) const {
  const std::string path = with_pid(pattern_, pid);
  if (const std::string reason = reason_to_keep(path, report); !reason.empty()) {
    show_error(fmt::format("{} was not written, since {}.", path, reason));
    return;
  }
  output_.write(report::format_baseline(*report.new_baseline), pid);
  const std::string trouble = trouble_with(report);
  show_error(fmt::format("wrote {} to {}.{}", report::counted(report.new_baseline->size(), "finding"), path,
                         trouble.empty() ? "" : " Warning: some may be missing, since " + trouble + "."));
}

}  // namespace bt::cli
