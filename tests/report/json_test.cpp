#include "report/formats/formats.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "report/model/ids.hpp"
#include "report/scene.hpp"

namespace bt::report::test {
namespace {

using Json = nlohmann::json;

std::string json_of(const Report& report) {
  std::ostringstream out;
  write_json(out, report);
  return out.str();
}

}  // namespace

TEST_CASE("a clean run's JSON has every list, empty") {
  CHECK(Json::parse(json_of(Scene().report())) == Json::parse(R"({
    "schema": 1, "verdict": "clean",
    "totals": {"leaked": {"bytes": 0, "blocks": 0}, "reachable": {"bytes": 0, "blocks": 0},
               "suppressed": {"bytes": 0, "blocks": 0}, "held_by_exit": {"bytes": 0, "blocks": 0}},
    "processes": [{"pid": 100, "command": ["/home/ada/app"], "exit_code": 0, "signal": null, "checked": true,
                   "reason": null, "leaked": {"bytes": 0, "blocks": 0}, "crash": null, "memory": null}],
    "leaks": [], "bad_frees": [], "heap_errors": [], "resources": [], "suppressed": [], "notes": []})"));
}

TEST_CASE("a leak's JSON folds no frame, and has null for what is unknown") {
  Scene scene;
  const auto stack =
      scene.stack({{"std::f(int)", "/s/a.h", 1, app, true}, {"main", "/s/a.c", 2}, {.module = ""}}, true);
  scene.last().modules[0].build_id = "ab12";
  const auto leader =
      scene.add({.stack = stack, .allocator = snapshot::Allocator::new_array, .alignment = 64, .amount = {8, 2}});
  scene.leak({3, 1}, {}, leader);
  const Report report = scene.report();
  Json leak = Json::parse(json_of(report))["leaks"].at(0);
  CHECK(leak["id"] == to_string(report.leaks[0].id));
  leak.erase("id");
  CHECK(leak == Json::parse(R"json({
    "processes": [0], "bytes": 8, "blocks": 2, "alignment": 64, "allocator": "new[]",
    "stack": {"truncated": true, "frames": [
      {"function": "std::f(int)", "file": "/s/a.h", "line": 1, "inlined": true,
       "module": "/home/ada/app", "build_id": "ab12", "offset": "0x1"},
      {"function": "main", "file": "/s/a.c", "line": 2, "inlined": false,
       "module": "/home/ada/app", "build_id": "ab12", "offset": "0x1"},
      {"function": null, "file": null, "line": null, "inlined": false,
       "module": null, "build_id": null, "offset": "0x2"}]},
    "owns": [{"bytes": 3, "blocks": 1, "alignment": 16, "allocator": "malloc",
              "stack": {"frames": [], "truncated": false}}]})json"));
}

TEST_CASE("JSON has bad frees, crashes, reasons, holders and what was suppressed") {
  Scene scene;
  const auto stack = scene.stack({{"main", "a.c", 2}});
  scene.last().bad_frees = {{.kind = snapshot::BadFreeKind::unknown_pointer,
                             .count = 3,
                             .address = 0xbeef,
                             .thread_name = "io",
                             .stack = stack}};
  scene.last().process = {.signal = 11, .crash = stack};
  scene.add({.reachability = snapshot::Reachability::ignored, .stack = stack, .amount = {5, 1}});
  scene.add({.reachability = snapshot::Reachability::reachable,
             .root = scene.global("cache"),
             .stack = stack,
             .amount = {6, 1}});
  scene.add_descendant("/home/ada/tool").process.unchecked = snapshot::Unchecked::own_malloc;

  const Json json = Json::parse(json_of(scene.report({.reachable = true})));
  CHECK(json["verdict"] == "findings");
  CHECK(json["processes"][0]["signal"] == 11);
  CHECK(json["processes"][0]["exit_code"].is_null());
  CHECK(json["processes"][0]["crash"]["frames"][0]["function"] == "main");
  CHECK(json["processes"][1]["checked"] == false);
  CHECK(json["processes"][1]["reason"] == "own-malloc");
  CHECK(json["suppressed"][0]["by"] == "program");
  const Json& held = json["reachable"][0];
  Json holder = Json::parse(R"({"kind": "global", "name": "cache", "chain": []})");
  holder.update({{"bytes", held["bytes"]}, {"blocks", held["blocks"]}});
  CHECK(held["holders"] == Json::array({holder}));

  Json bad = json["bad_frees"][0];
  CHECK(bad.erase("id") + bad.erase("stack") == 2);
  CHECK(bad == Json::parse(R"({"processes": [0], "kind": "unknown-pointer", "count": 3, "address": "0xbeef",
                              "size": null, "alignment": null, "thread": "io", "allocated": null, "freed": null})"));
}

TEST_CASE("any bytes in names and arguments leave the JSON valid, and plain ASCII") {
  const std::string hostile = "\"\\\n\x1b\x7f\xc2\x9b\xff";
  Scene scene;
  scene.last().process.command = {hostile, ""};
  scene.last().notes = {{hostile, hostile}};
  scene.leak({1, 1}, {{hostile, hostile, 1, hostile}});
  const std::string text = json_of(scene.report());
  CHECK(std::ranges::all_of(text, [](char letter) { return letter == '\n' || (letter >= ' ' && letter <= '~'); }));

  const Json json = Json::parse(text);
  const std::string mended = "\"\\\n\x1b\x7f\xc2\x9b\xef\xbf\xbd";
  CHECK(json["processes"][0]["command"] == Json::array({mended, ""}));
  CHECK(json["leaks"][0]["stack"]["frames"][0]["function"] == mended);
}

}  // namespace bt::report::test
