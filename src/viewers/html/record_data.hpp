// Records of every family in one form, which page/record.js shows. Each carries its paragraph of the text report.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

#include "report/model/change.hpp"
#include "report/model/crashes.hpp"
#include "report/text/findings.hpp"
#include "viewers/html/tables.hpp"

namespace bt::viewers::html {

class RecordData {
 public:
  RecordData(const report::Report& report, Tables& tables);

  json of(const report::Leak& leak);
  json of(const report::BadFree& bad);
  json of(const report::HeapError& error);
  json of(const report::Resource& resource);
  /// As a finding.
  json of(const report::Reachable& kept);

  json of_reachable(const report::Reachable& record);
  /// A crash has no id, so it is linked to by its number.
  json of_crash(const report::Crash& crash, std::size_t number);
  json of_growth(const report::Growth& site, std::string_view title);
  json of_growth(const report::ResourceGrowth& growth);

 private:
  /// The outlines take the paragraph that was written last.
  json outline(std::string_view family, std::string_view title, report::StackId site,
               std::span<const report::ProcessIndex> processes);
  json outline(std::string_view family, std::string_view title, report::StackId site, const report::Record& record);
  json outline_held(std::string_view family, std::string_view title, const report::Reachable& record);

  json event(std::string_view label, std::optional<report::StackId> stack,
             report::StackUse use = report::StackUse::call);
  json holding(const report::Holder& holder, json amount);
  std::string why_excused(const report::Record& record) const;
  void write_change_heading(std::string_view title, report::Id id, const std::string& change);

  const report::Report* report_;
  Tables* tables_;
  std::size_t id_length_;
  std::ostringstream paragraph_;
  report::Page page_{paragraph_, /*colour=*/false};
  report::FindingsWriter writer_;
  report::StackRows rows_;
};

}  // namespace bt::viewers::html
