// JUnit and SARIF.
#include <doctest/doctest.h>

#include "gate/checked.hpp"

namespace bt::test {
namespace {

/// What Debian's junitparser finds in the file: the suite's counts, then each case.
nlohmann::json read_junit(const std::string& path) {
  const Outcome outcome = run({.arguments = {"/usr/bin/python3", "-c", R"(
import json, sys, junitparser
[suite] = junitparser.JUnitXml.fromfile(sys.argv[1])
cases = [{"name": case.name, "results": [[type(r).__name__, r.message, r.text] for r in case.result]} for case in suite]
print(json.dumps({"counts": [suite.tests, suite.failures, suite.errors], "cases": cases})))",
                                             path}});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return nlohmann::json::parse(outcome.out);
}

}  // namespace

TEST_CASE("a JUnit reader sees a failure for each finding, an error if nothing was checked, and else a pass") {
  const TempDir directory;
  const std::string xml = directory / "junit.xml";
  check({"--junit", xml, program("zoo"), program("libplugin.so.1"), "free"});
  nlohmann::json junit = read_junit(xml);
  CHECK(junit["counts"] == nlohmann::json{9, 9, 0});
  CHECK(junit["cases"][8]["name"].get<std::string>().starts_with("double-free in free_twice ("));
  CHECK(junit["cases"][0]["results"][0][0] == "Failure");
  CHECK(contains(junit["cases"][0]["results"][0][2].get<std::string>(), "sink = new std::vector<char>(8192);"));

  check({"--junit", xml, "--skip", "true", "true"});
  CHECK(read_junit(xml)["counts"] == nlohmann::json{1, 0, 1});

  check({"--junit", xml, "true"});
  junit = read_junit(xml);
  CHECK(junit["counts"] == nlohmann::json{1, 0, 0});
  CHECK(junit["cases"][0]["results"].empty());
}

TEST_CASE("SARIF puts a leak on the user's allocating line, relative to the repository") {
  const TempDir directory;
  const std::string path = directory / "leaks.sarif";
  const Checked checked = check({"--sarif", path, program("zoo")}, {}, source_path(""));
  const nlohmann::json log = nlohmann::json::parse(read_file(path));
  CHECK(log["version"] == "2.1.0");
  const nlohmann::json& results = log["runs"][0]["results"];
  REQUIRE(results.size() == 7);
  const nlohmann::json& from_strdup = results[6];
  const nlohmann::json& place = from_strdup["locations"][0]["physicalLocation"];
  CHECK(place["artifactLocation"]["uri"].get<std::string>().ends_with("tests/gate/programs/zoo.cpp"));
  CHECK(place["artifactLocation"]["uriBaseId"] == "%SRCROOT%");
  CHECK(place["region"]["startLine"] == 44);
  CHECK(from_strdup["partialFingerprints"]["backtrackId/v1"] == checked.report["leaks"][6]["id"]);
  CHECK(from_strdup["codeFlows"][0]["threadFlows"][0]["locations"][0]["location"]["message"]["text"] == "main");
}

TEST_CASE("hostile names stay text in JUnit, SARIF, a baseline and printed rules") {
  const TempDir directory;
  write_file(directory / "a <&\"b.c",
             "void* malloc(unsigned long); void* volatile p;\nvoid odd() { p = malloc(5); p = 0; } // "
             "]]>\xef\xbf\xbf\nint main() { odd(); }\n");
  REQUIRE(
      run({.arguments =
               {"sh", "-c",
                R"(gcc -w -c a*.c -o a.o && objcopy --redefine-sym "odd=$0" a.o && gcc a.o -o odd && gcc -w -g a*.c -o lines)",
                "q\"'&amp;\x01\x1b\xff\n#"},
           .directory = directory.path()})
          .status == 0);
  for (const std::string name : {"./odd", "./lines"}) {
    const auto check_with = [&](const Words& options) { return check(options + Words{name}, {}, directory.path()); };
    const Checked checked = check_with({"--junit", "j.xml", "--sarif", "s.json", "--gen-suppressions", "valgrind"});
    const nlohmann::json test_case = read_junit(directory / "j.xml")["cases"][0];
    const nlohmann::json result = nlohmann::json::parse(read_file(directory / "s.json"))["runs"][0]["results"][0];
    if (name == "./odd") {
      CHECK(contains(test_case["name"].get<std::string>(), R"(q"'&amp;\x01\x1b)"));
    } else {
      CHECK(contains(test_case["results"][0][2].get<std::string>(), "a <&\"b.c:2"));
      CHECK(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%20%3C%26%22b.c");
    }
    write_file(directory / "rules", rules_in(checked.err));
    CHECK(check_with({"--suppressions", "rules"}).status == 0);
    CHECK(check_with({"--write-baseline", "known"}).status == 0);
    CHECK(check_with({"--baseline", "known"}).status == 0);
  }
}

}  // namespace bt::test
