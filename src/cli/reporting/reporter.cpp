#include "cli/reporting/reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "cli/command_line/failure.hpp"
#include "growth/series.hpp"
#include "report/formats/formats.hpp"
#include "report/line_reader.hpp"
#include "report/text.hpp"
#include "viewers/viewers.hpp"

namespace bt::cli {
namespace {

using options::Id;
using snapshot::Unchecked;

struct Format {
  Id option;
  ReportFiles::Writer writer;
};

constexpr std::array formats{
    Format{Id::json, report::write_json},    Format{Id::junit, report::write_junit},
    Format{Id::sarif, report::write_sarif},  Format{Id::html, viewers::write_html},
    Format{Id::pprof, viewers::write_pprof}, Format{Id::folded, viewers::write_folded},
};

std::vector<Unchecked> reasons_named(const std::string& word) {
  std::vector<Unchecked> reasons;
  std::string known;
  for (int number = 0; number <= static_cast<int>(Unchecked::last); ++number) {
    const auto reason = static_cast<Unchecked>(number);
    if (word == "all" || word == name(reason)) reasons.push_back(reason);
    known += fmt::format("{}, ", name(reason));
  }
  if (reasons.empty()) throw UsageError(fmt::format("--allow-unchecked takes {}or all, not '{}'", known, word));
  return reasons;
}

std::vector<Unchecked> allowed_unchecked(const Settings& settings) {
  std::vector<Unchecked> allowed;
  for (const std::string& list : settings.texts(Id::allow_unchecked)) {
    std::istringstream words(list);
    for (std::string word; std::getline(words >> std::ws, word, ',');) {
      std::ranges::copy(reasons_named(word), std::back_inserter(allowed));
    }
  }
  return allowed;
}

/// Which stacks are seen is a matter of chance, and these would pass or fail by it.
void refuse_what_needs_every_stack(const Settings& settings) {
  for (const Id id : {Id::baseline, Id::write_baseline, Id::fail_on_reachable}) {
    if (settings.has(id))
      throw UsageError(
          fmt::format("{} needs every block's stack: run the program without --sample", options::option(id).name));
  }
}

void require_counts(const report::Baseline& baseline) {
  for (const report::BaselineEntry& entry : baseline.entries) {
    if (entry.blocks || !std::holds_alternative<snapshot::Family>(entry.kind)) continue;
    throw report::InputError(
        fmt::format("{}:{}: this leak has no number of blocks. Write the baseline again, with --max-growth",
                    baseline.file, entry.line));
  }
}

}  // namespace

int status_of(report::Verdict verdict) {
  if (verdict == report::Verdict::findings) return status::findings;
  return verdict == report::Verdict::incomplete ? status::incomplete : status::clean;
}

Reporter::Reporter(const Settings& settings, Caching caching, report::LsanKeys lsan)
    : settings_(settings), caching_(caching) {
  if (settings.has(Id::store)) chosen_store(settings);
  if (settings.has(Id::sample)) refuse_what_needs_every_stack(settings);
  report_settings_.reachable = settings.has(Id::reachable);
  report_settings_.name_reachable = settings.has(Id::html) || settings.has(Id::pprof);
  report_settings_.fail_on_reachable = settings.has(Id::fail_on_reachable);
  report_settings_.whole_profile = settings.has(Id::full) || settings.has(Id::pprof) || settings.has(Id::folded);
  report_settings_.strict = settings.has(Id::strict);
  report_settings_.allowed_unchecked = allowed_unchecked(settings);
  report_settings_.list_suppressed =
      std::ranges::any_of(formats, [&](Format format) { return settings.has(format.option); });
  for (const std::string& path : settings.texts(Id::suppressions)) {
    report_settings_.suppressions.push_back(report::parse_rules(path, report::read_input(path)));
  }
  report_settings_.lsan = std::move(lsan);
  if (const std::optional<std::string> path = settings.text(Id::baseline)) {
    report_settings_.baseline = report::parse_baseline(*path, report::read_input(*path));
  }
  if (const std::optional<std::string> path = settings.text(Id::write_baseline)) {
    std::error_code absent;
    report_settings_.make_baseline = true;
    report_settings_.replaces_baseline = std::filesystem::is_regular_file(*path, absent);
  }
  if (settings.has(Id::max_growth)) {
    report_settings_.max_growth = settings.number(Id::max_growth);
    if (report_settings_.baseline && !report_settings_.make_baseline) require_counts(*report_settings_.baseline);
  }
}

void Reporter::require_what_was_asked(std::span<const snapshot::Snapshot> snapshots) const {
  const auto require = [&](Id id, std::string_view what, auto&& has) {
    const auto lacks = [&](const snapshot::Snapshot& one) { return one.has_census() && !has(one); };
    if (!settings_.has(id) || std::ranges::none_of(snapshots, lacks)) return;
    throw std::runtime_error(
        fmt::format("a snapshot has {}: run the program again with {}", what, options::option(id).name));
  };
  if (std::ranges::any_of(snapshots, [](const snapshot::Snapshot& one) { return one.process.sample_interval != 0; }))
    refuse_what_needs_every_stack(settings_);
  require(Id::profile, "no profile", [](const snapshot::Snapshot& one) { return one.timeline.has_value(); });
  require(Id::fail_on_reachable, "only the sum of what is reachable",
          [](const snapshot::Snapshot& one) { return one.totals.reachable_listed; });
}

report::Report Reporter::build(std::span<const snapshot::Snapshot> snapshots) const {
  symbols::Resolver resolver = make_resolver(settings_, caching_);
  if (report_settings_.name_reachable && growth::is_timeline(snapshots))
    return growth::build_timeline(snapshots, resolver, report_settings_);
  return report::build(snapshots, resolver, report_settings_);
}

std::string Reporter::text(const report::Report& report, bool colour) const {
  std::ostringstream out;
  report::TextStyle style{
      .colour = colour, .full = settings_.has(Id::full), .unused_rules = settings_.has(Id::unused_suppressions)};
  if (const std::optional<std::string> format = settings_.text(Id::gen_suppressions)) {
    style.rule_format = format == "lsan" ? report::RuleFormat::lsan : report::RuleFormat::valgrind;
  }
  report::write_text(out, report, style);
  return std::move(out).str();
}

ReportFiles::ReportFiles(const Settings& settings, Which which) {
  for (const Format& format : formats) {
    const std::optional<std::string> pattern = settings.text(format.option);
    if (pattern && (which == Which::all || names_pid(*pattern))) files_.push_back({Output(*pattern), format.writer});
  }
  const std::optional<std::string> baseline = settings.text(Id::write_baseline);
  if (baseline && (which == Which::all || names_pid(*baseline))) baseline_.emplace(settings);
}

bool ReportFiles::use_standard_output() const {
  return (baseline_ && baseline_->is_standard_output()) ||
         std::ranges::any_of(files_, [](const File& file) { return file.output.is_standard_output(); });
}

bool ReportFiles::write(const report::Report& report, std::uint32_t pid) const {
  bool all_written = true;
  for (const File& file : files_) {
    all_written &= attempt([&] {
      std::ostringstream out;
      out.exceptions(std::ios::badbit);  // Out of memory, it would otherwise be cut short without a word.
      file.writer(out, report);
      file.output.write(out.view(), pid);
    });
  }
  if (baseline_) all_written &= attempt([&] { baseline_->write(report, pid); });
  return all_written;
}

}  // namespace bt::cli
