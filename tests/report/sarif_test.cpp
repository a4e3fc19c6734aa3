#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "report/formats/formats.hpp"
#include "report/scene.hpp"
#include "support/process.hpp"

namespace bt::report::test {
namespace {

nlohmann::json first_result(Scene& scene) {
  std::ostringstream out;
  write_sarif(out, scene.report());
  return nlohmann::json::parse(out.str())["runs"][0]["results"][0];
}

nlohmann::json sarif_result(const std::vector<At>& frames) {
  Scene scene;
  scene.leak({8, 1}, frames);
  return first_result(scene);
}

std::string sarif_place(const std::vector<At>& frames) {
  const nlohmann::json place = sarif_result(frames).at("locations").at(0).at("physicalLocation");
  const std::string uri = place.at("artifactLocation").at("uri");
  return place.contains("region") ? uri + ':' + place["region"]["startLine"].dump() : uri;
}

}  // namespace

TEST_CASE("every SARIF result and step has a file") {
  const At generated{.module = ""};
  CHECK(sarif_place({}) == std::string("file://") + app);
  CHECK(sarif_place({generated}) == std::string("file://") + app);
  CHECK(sarif_place({generated, {.module = libc}}) == std::string("file://") + libc);
  CHECK(sarif_place({{"pick", "p.c", 0}}) == "p.c");
  CHECK(sarif_result({generated, {"main", "a.c", 2}})["codeFlows"][0]["threadFlows"][0]["locations"].size() == 1);
}

TEST_CASE("a SARIF result points past wrappers of the allocator") {
  CHECK(sarif_place({{"xmalloc", "x.c", 1}, {"xstrdup", "x.c", 2}, {"load", "a.c", 3}, {"main", "a.c", 4}}) == "a.c:3");
  CHECK(sarif_place({{"test_strdup", "t.c", 1}, {"main", "t.c", 2}}) == "t.c:1");
  CHECK(sarif_place({{"xmalloc", "x.c", 1}}) == "x.c:1");
}

TEST_CASE("but not past one that itself wrote beyond its block") {
  Scene scene;
  const snapshot::StackIndex stack = scene.stack({{"xstrdup", "x.c", 2}, {"load", "a.c", 3}});
  scene.last().heap_errors.push_back({.exact = true, .stack = stack, .allocated = stack});
  CHECK(first_result(scene)["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "x.c");
}

TEST_CASE("SARIF's messages double their braces, and the line's hash is left to the uploader") {
  const nlohmann::json result = sarif_result({{"main::{lambda()#1}::operator()() const", "a.cpp", 1}});
  CHECK(bt::test::contains(result["message"]["text"].get<std::string>(), "main::{{lambda}} "));
  CHECK(result["locations"][0]["message"]["text"] == "main::{{lambda}}");
  CHECK_FALSE(result["partialFingerprints"].contains("primaryLocationLineHash"));
}

}  // namespace bt::report::test
