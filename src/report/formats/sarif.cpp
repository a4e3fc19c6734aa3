#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <ostream>

#include "report/formats/finding_summary.hpp"
#include "report/formats/formats.hpp"
#include "report/model/folding.hpp"
#include "report/model/holders.hpp"
#include "report/model/ids.hpp"
#include "report/model/origin.hpp"
#include "report/text/error_words.hpp"
#include "report/text/processes.hpp"
#include "report/words.hpp"

namespace bt::report {
namespace {

using Json = nlohmann::json;

std::filesystem::path repository_root() {
  std::error_code failure;
  std::filesystem::path start = std::filesystem::current_path(failure);
  for (std::filesystem::path above = start; above.has_relative_path(); above = above.parent_path()) {
    if (std::filesystem::exists(above / ".git", failure)) return above;
  }
  return start;
}

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(letter) != std::string_view::npos;
    uri += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// A single brace would start a placeholder.
Json message(std::string_view text) {
  std::string escaped;
  for (const char letter : text) escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  return {{"text", escaped}};
}

Json sarif_rule(std::string_view id, std::string_view title, std::string_view meaning) {
  return {{"id", id},
          {"shortDescription", message(title)},
          {"fullDescription", message(meaning)},
          {"help", message(meaning)},
          {"defaultConfiguration", {{"level", "error"}}}};
}

/// One for each enumerator of `Kind`, in their order.
template <class Kind>
void add_rules(Json& rules, std::span<const std::string_view> meanings) {
  for (std::size_t i = 0; i < meanings.size(); ++i) {
    const auto kind = static_cast<Kind>(i);
    rules.push_back(sarif_rule(name(kind), title(kind), meanings[i]));
  }
}

Json sarif_rules() {
  constexpr std::array<std::string_view, static_cast<std::size_t>(snapshot::BadFreeKind::last) + 1> meanings{
      "The block had been freed already.",
      "The pointer that was freed is in no allocated block.",
      "The pointer that was freed points into a block, and not to its start.",
      "malloc, new and new[] were mixed up with free, delete and delete[].",
      "A sized delete gave the wrong size, as a base class with no virtual destructor does.",
      "delete gave another alignment than new did."};
  Json rules = Json::array({sarif_rule("leak", "Memory leak", "A block was never freed, and no pointer leads to it.")});
  add_rules<snapshot::BadFreeKind>(rules, meanings);
  constexpr std::array<std::string_view, static_cast<std::size_t>(snapshot::HeapErrorKind::last) + 1> heap_meanings{
      "Memory past the end of a block was read or written.", "Memory before the start of a block was read or written.",
      "A block was read or written after it had been freed."};
  add_rules<snapshot::HeapErrorKind>(rules, heap_meanings);
  constexpr std::array<std::string_view, static_cast<std::size_t>(snapshot::ResourceKind::last) + 1> resource_meanings{
      "A descriptor was opened and never closed.", "A thread has ended, and was neither joined nor detached.",
      "Memory was mapped and never unmapped, and no pointer leads to it."};
  add_rules<snapshot::ResourceKind>(rules, resource_meanings);
  rules.push_back(sarif_rule("reachable", "Still reachable", "A block was never freed, though a pointer leads to it."));
  return rules;
}

Json sarif_invocation(const Report& report) {
  Json notifications = Json::array();
  for (std::size_t i = 0; i < report.processes.size(); ++i) {
    if (!fails_unchecked(report.processes[i])) continue;
    const auto index = static_cast<ProcessIndex>(i);
    const snapshot::Unchecked reason = *report[index].unchecked;
    notifications.push_back({{"level", "error"},
                             {"message", message(fmt::format("Not checked ({}): {}", name(reason),
                                                             name_processes(report, std::span(&index, 1))))}});
  }
  return {{"executionSuccessful", notifications.empty() && !none_checked(report)},
          {"toolExecutionNotifications", notifications}};
}

class SarifResults {
 public:
  explicit SarifResults(const Report& report) : report_(report), calls_(report.stacks) {}

  Json root() const { return {{"uri", "file://" + percent_encoded((root_ / "").native())}}; }

  Json of(const FindingSummary& summary) {
    const std::string id = to_string(summary.record->id);
    Json result{{"ruleId", summary.kind},
                {"level", "error"},
                {"message", message(std::string_view(summary.text).substr(0, summary.text.size() - 1))},
                {"locations", Json::array({main_location(summary)})},
                {"partialFingerprints", {{"backtrackId/v1", id}}}};
    for (const auto& [label, stack] : summary.events) {
      if (stack) add_flow(result, label, *stack);
    }
    return result;
  }

 private:
  /// Relative if it is in the repository. A build that maps its paths has made it so already.
  const std::filesystem::path& in_repository(const std::string& file) {
    const auto [entry, fresh] = paths_.try_emplace(file, file);
    if (fresh && entry->second.is_absolute()) {
      std::error_code unresolved;
      for (const std::filesystem::path& path : {entry->second, std::filesystem::weakly_canonical(file, unresolved)}) {
        const std::filesystem::path relative = path.lexically_relative(root_);
        if (!relative.empty() && *relative.begin() != "..") return entry->second = relative;
      }
    }
    return entry->second;
  }

  /// Empty for generated code.
  const std::filesystem::path& path_of(const Call& call) {
    return in_repository(call.frame->file.empty() ? std::string(call.module) : call.frame->file);
  }

  static Json location(const std::filesystem::path& path, std::uint32_t line, const std::string& text) {
    Json place;
    if (!text.empty()) place["message"] = message(text);
    Json& physical = place["physicalLocation"];
    physical["artifactLocation"]["uri"] = (path.is_absolute() ? "file://" : "") + percent_encoded(path.native());
    if (path.is_relative()) physical["artifactLocation"]["uriBaseId"] = "%SRCROOT%";
    if (line != 0) physical["region"]["startLine"] = line;
    return place;
  }

  Json location(const Call& call) { return location(path_of(call), call.frame->line, brief_name(call)); }

  /// GitHub shows a result at this one alone, and only if it is in the repository. It refuses a whole upload for one
  /// result with no file, so the last resort is the program.
  Json main_location(const FindingSummary& summary) {
    std::vector<Call> calls = calls_.of(summary.stack);
    calls.resize(without_rust_entry(calls).size());
    std::erase_if(calls, [&](const Call& call) { return path_of(call).empty(); });
    if (calls.empty()) {
      const std::string& program = report_[summary.record->processes.front()].executable;
      return location(in_repository(program.empty() ? "unknown" : program), 0, "(no frame has a file)");
    }
    return location(std::ranges::max(calls, {}, [&](const Call& call) {
      return std::tuple(call.origin, !call.frame->file.empty(), path_of(call).is_relative(),
                        summary.is_access || !is_allocation_wrapper(call));
    }));
  }

  /// A flow runs in the order of the calls: outermost first.
  void add_flow(Json& result, std::string_view label, StackId stack) {
    std::vector<Call> calls = calls_.of(stack);
    calls.resize(without_rust_entry(calls).size());
    std::ranges::reverse(calls);
    Json steps = Json::array();
    for (const Call& call : calls) {
      if (call.origin != Origin::standard && !path_of(call).empty()) steps.push_back({{"location", location(call)}});
    }
    if (steps.empty()) return;
    result["codeFlows"].push_back(
        {{"message", message(label)}, {"threadFlows", Json::array({{{"locations", steps}}})}});
  }

  const Report& report_;
  Calls calls_;
  std::filesystem::path root_ = repository_root();
  std::map<std::string, std::filesystem::path> paths_;
};

}  // namespace

void write_sarif(std::ostream& out, const Report& report) {
  SarifResults results(report);
  Json run{{"tool", {{"driver", {{"name", "backtrack"}, {"version", BACKTRACK_VERSION}, {"rules", sarif_rules()}}}}},
           {"originalUriBaseIds", {{"%SRCROOT%", results.root()}}},
           {"invocations", Json::array({sarif_invocation(report)})},
           {"results", Json::array()}};
  for_each_summary(report, [&](const FindingSummary& summary) { run["results"].push_back(results.of(summary)); });
  Json log{{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
           {"version", "2.1.0"}};
  log["runs"].push_back(std::move(run));
  out << log.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) << '\n';
}

}  // namespace bt::report
