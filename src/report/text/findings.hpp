// The records of the text report.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "report/model/crashes.hpp"
#include "report/model/report.hpp"
#include "report/text.hpp"
#include "report/text/page.hpp"
#include "report/text/stack_rows.hpp"

namespace bt::report {

class FindingsWriter {
 public:
  FindingsWriter(Page& page, const Report& report, const TextStyle& style);

  void write_leaks();
  /// All findings but the leaks.
  void write_others();
  void write_reachable();
  void write_crashes();

  void write(const Leak& leak);
  void write(const BadFree& bad);
  void write(const HeapError& error);

  void write(const Resource& resource);
  /// As a finding.
  void write(const Reachable& kept);
  void write_reachable(const Reachable& record);
  void write(const Crash& crash);

 private:
  void write_held(std::string_view title, Tone tone, const Reachable& record);
  void write_heading(std::string_view title, Tone tone, const Record& record, const std::string& text);
  void write_all(const auto& records, std::string_view more);
  void write_owned(const Leak& leak);
  void write_owned_in_full(const Leak& leak);
  void write_processes(std::span<const ProcessIndex> processes);
  void write_closing(const Record& finding);
  void write_rule(const std::vector<std::string>& lines);
  void write_left_out(const std::string& what);

  /// A rule is of use only if every finding has one.
  std::size_t limit_findings(std::size_t count, std::size_t most) const {
    return style_.rule_format ? count : style_.limit(count, most);
  }

  Page* page_;
  const Report* report_;
  StackRows stacks_;
  std::size_t id_length_;
  TextStyle style_;
};

}  // namespace bt::report
