// Runs each program under the real `backtrack run --json`, with slabs, without, and with guard pages, and holds the
// report to the program's header:
//
//   // expect-leaked: BYTES BLOCKS          in the command's own process
//   // expect-leaked-in-all: BYTES BLOCKS   with its children
//   // expect-owned: BYTES BLOCKS           of those, what other leaked blocks own
//   // expect-bad-frees: KIND COUNT
//   // expect-frame: FUNCTION               some finding's stack names it
//   // expect-stdout: TEXT
//   // expect-exit: STATUS                  the program's own
//   // expect-crash: FUNCTION               the stack of its fatal signal names it
//   // expect-unchecked: REASON             in place of expect-leaked
//   // expect-not-with: OPTION              under which the program cannot do what it is meant to
//
// A line that ends in `// site` must be named by some stack, and one in `// allocated` or `// freed` by that stack of a
// bad free. NAME.plugin*.c are built as libraries, and passed as arguments.
// To run one program: cases_test --subcase=NAME
#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "support/files.hpp"
#include "support/process.hpp"

namespace bt::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

std::vector<std::string> lines_of(const fs::path& source) {
  std::vector<std::string> lines;
  std::istringstream text(read_file(source));
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

std::vector<std::string> expected(const fs::path& source, const std::string& key) {
  const std::string prefix = "// expect-" + key + ": ";
  std::vector<std::string> values;
  for (const std::string& line : lines_of(source)) {
    if (line.starts_with(prefix)) values.push_back(line.substr(prefix.size()));
  }
  return values;
}

/// As a header has it: "BYTES BLOCKS".
std::string sum(const std::vector<json>& amounts) {
  std::uint64_t bytes = 0;
  std::uint64_t blocks = 0;
  for (const json& amount : amounts) {
    bytes += amount.at("bytes").get<std::uint64_t>();
    blocks += amount.at("blocks").get<std::uint64_t>();
  }
  return std::to_string(bytes) + ' ' + std::to_string(blocks);
}

/// The words of the function names, and each "FILE:LINE", of every frame under `node`.
void gather_frames(const json& node, std::set<std::string>& found) {
  if (node.contains("function") && node["function"].is_string()) {
    std::string name = node["function"];
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
    std::istringstream words(name);
    for (std::string word; words >> word;) found.insert(word);
  }
  if (node.contains("file") && node["file"].is_string()) {
    found.insert(fs::path(node["file"].get<std::string>()).filename().string() + ':' + node["line"].dump());
  }
  if (!node.is_structured()) return;
  for (const json& child : node) gather_frames(child, found);
}

void check_amounts(const fs::path& source, const json& report) {
  std::vector<json> owned;
  for (const json& leak : report["leaks"]) owned.insert(owned.end(), leak["owns"].begin(), leak["owns"].end());
  std::vector<json> listed = owned;
  listed.insert(listed.end(), report["leaks"].begin(), report["leaks"].end());
  const std::string total = sum({report["totals"]["leaked"]});

  CHECK(sum({report["processes"][0]["leaked"]}) == expected(source, "leaked").at(0));
  CHECK(sum(listed) == total);
  for (const std::string& amount : expected(source, "leaked-in-all")) CHECK(total == amount);
  for (const std::string& amount : expected(source, "owned")) CHECK(sum(owned) == amount);
}

void check_bad_frees(const fs::path& source, const json& report) {
  std::map<std::string, int> counts;
  for (const json& bad : report["bad_frees"]) counts[bad["kind"]] += bad["count"].get<int>();
  std::vector<std::string> found;
  found.reserve(counts.size());
  for (const auto& [kind, count] : counts) found.push_back(kind + ' ' + std::to_string(count));
  CHECK(std::ranges::is_permutation(found, expected(source, "bad-frees")));
}

void check_stacks(const std::vector<fs::path>& units, const json& report) {
  std::map<std::string, std::set<std::string>> frames{{"site", {}}, {"allocated", {}}, {"freed", {}}};
  gather_frames(report["leaks"], frames["site"]);
  gather_frames(report["bad_frees"], frames["site"]);
  for (const json& bad : report["bad_frees"]) {
    for (const char* mark : {"allocated", "freed"}) gather_frames(bad[mark], frames[mark]);
  }

  gather_frames(report["processes"][0]["crash"], frames["crash"]);
  for (const std::string& name : expected(units[0], "crash")) CHECK_MESSAGE(frames["crash"].contains(name), name);
  for (const std::string& name : expected(units[0], "frame")) CHECK_MESSAGE(frames["site"].contains(name), name);
  for (const fs::path& unit : units) {
    int number = 0;
    for (const std::string& line : lines_of(unit)) {
      const std::string place = unit.filename().string() + ':' + std::to_string(++number);
      for (const auto& marked : frames) {
        if (line.ends_with("// " + marked.first)) CHECK_MESSAGE(marked.second.contains(place), place);
      }
    }
  }
}

/// The program comes first, then its plugins.
void check_case(const std::vector<fs::path>& units, const std::string& option) {
  INFO(option);
  const fs::path& source = units[0];
  const TempDir directory;
  Command command{.arguments = {backtrack_path(), "run", option, "--json", "report.json", "--"},
                  .directory = directory.path(),
                  .timeout = std::chrono::minutes{2}};
  for (const fs::path& unit : units) {
    command.arguments.push_back(BACKTRACK_BUILD_DIR "/tests/cases/" + unit.stem().string() +
                                (unit == source ? "" : ".so"));
  }
  const Outcome outcome = run(command);
  INFO(outcome.err);
  const json report = json::parse(read_file(directory / "report.json"));
  const json& process = report["processes"][0];
  const std::vector<std::string> reason = expected(source, "unchecked");
  REQUIRE(process["reason"] == (reason.empty() ? json() : json(reason[0])));
  CHECK(std::all_of(report["processes"].begin() + 1, report["processes"].end(),
                    [](const json& child) { return child["checked"]; }));

  const bool findings = report["totals"]["leaked"]["blocks"] != 0 || !report["bad_frees"].empty();
  const std::vector<std::string> own_status = expected(source, "exit");
  const int verdict_status = findings ? 23 : reason.empty() ? 0 : 24;
  CHECK(report["verdict"].get<std::string>() == (findings ? "findings" : reason.empty() ? "clean" : "incomplete"));
  CHECK(outcome.status == (own_status.empty() ? verdict_status : std::stoi(own_status[0])));
  for (const std::string& text : expected(source, "stdout")) CHECK_MESSAGE(contains(outcome.out, text), text);
  if (reason.empty()) check_amounts(source, report);
  CHECK(report["heap_errors"].empty());
  check_bad_frees(source, report);
  check_stacks(units, report);
}

void check_folder(std::string_view folder) {
  std::map<std::string, std::vector<fs::path>> cases;
  for (const auto& entry : fs::directory_iterator(source_path(folder))) {
    cases[entry.path().stem().stem()].push_back(entry.path());
  }
  REQUIRE(!cases.empty());
  for (auto& [name, units] : cases) {
    std::ranges::sort(units);
    SUBCASE(name.c_str()) {
      for (const char* option : {"--allocator=slabs", "--allocator=system", "--guard"}) {
        if (std::ranges::count(expected(units[0], "not-with"), option) == 0) check_case(units, option);
      }
    }
  }
}

}  // namespace

TEST_CASE("ordinary programs get the verdict that their header states") { check_folder("tests/cases/basic"); }

TEST_CASE("demanding programs get the verdict that their header states") { check_folder("tests/cases/stress"); }

TEST_CASE("hostile programs behave as they would have, and get the verdict that their header states") {
  check_folder("tests/cases/hostile");
}

}  // namespace bt::test
