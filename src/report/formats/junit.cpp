#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "report/formats/finding_summary.hpp"
#include "report/formats/formats.hpp"
#include "report/model/ids.hpp"
#include "report/printable.hpp"
#include "report/text/processes.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

/// `text` is printable, so all that XML forbids is gone already.
std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    constexpr std::string_view markup = "<>&\"'";
    const bool special = markup.find(letter) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return escaped;
}

std::string failed_case(std::string_view element, std::string_view kind, std::string_view name,
                        std::string_view message, std::string_view text) {
  return fmt::format(R"(    <testcase classname="backtrack.{1}" name="{2}" time="0">
      <{0} type="{1}" message="{3}">{4}</{0}>
    </testcase>
)",
                     element, kind, xml_text(printable(name)), xml_text(message), xml_text(text));
}

std::string unchecked_case(const Report& report, ProcessIndex index) {
  const snapshot::Unchecked reason = *report[index].unchecked;
  const auto [cause, remedy] = explain(reason);
  return failed_case("error", "not-checked", name_processes(report, std::span(&index, 1)),
                     fmt::format("Not checked ({}): {}", name(reason), cause), fmt::format("{}.", remedy));
}

}  // namespace

void write_junit(std::ostream& out, const Report& report) {
  std::vector<ProcessIndex> unchecked;
  const bool nothing_checked = none_checked(report);
  for (std::size_t i = 0; i < report.processes.size(); ++i) {
    if (nothing_checked || fails_unchecked(report.processes[i])) unchecked.push_back(static_cast<ProcessIndex>(i));
  }
  const std::size_t failures = count_findings(report);
  const std::string counts =
      fmt::format(R"(name="backtrack" tests="{}" failures="{}" errors="{}" time="0")",
                  std::max<std::size_t>(failures + unchecked.size(), 1), failures, unchecked.size());
  out << R"(<?xml version="1.0" encoding="UTF-8"?>)" << fmt::format("\n<testsuites {0}>\n  <testsuite {0}>\n", counts);

  // CI servers follow a test by its name, so that has nothing which a rebuild would change.
  for_each_summary(report, [&](const FindingSummary& summary) {
    const std::string name =
        fmt::format("{} in {} ({})", summary.kind, summary.function, to_string(summary.record->id));
    out << failed_case("failure", summary.kind, name, summary.headline(), summary.text);
  });
  for (const ProcessIndex index : unchecked) out << unchecked_case(report, index);
  if (report.verdict == Verdict::clean) {
    out << R"(    <testcase classname="backtrack" name="no leaks and no bad frees" time="0"/>)" << '\n';
  }
  out << "  </testsuite>\n</testsuites>\n";
}

}  // namespace bt::report
