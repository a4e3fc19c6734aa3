#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "service/servers.hpp"
#include "support/cpu.h"

namespace bt::test {
namespace {

using Json = nlohmann::json;

std::string hex(std::uint64_t number) { return fmt::format("{:#x}", number); }

Json symbolicated(const Service& service, const std::string& request) {
  const Answer answer = service.ask("POST /symbolicate", request);
  REQUIRE_MESSAGE(answer.status == 200, answer.body);
  return Json::parse(answer.body);
}

/// A request with one module and one trace.
std::string request_for(std::string_view module, std::string_view frames, std::string_view rest = "") {
  return fmt::format(R"({{"modules":[{{{}}}],"stacktraces":[{{"frames":[{}]}}]{}}})", module, frames, rest);
}

std::string instruction_around(std::uint64_t address) { return hex(address - address % INSTRUCTION_ALIGNMENT); }

std::string frame_at(std::uint64_t address, std::string_view rest = "") {
  return fmt::format(R"({{"instruction_addr":"{:#x}"{}}})", address, rest);
}

}  // namespace

TEST_CASE("symbolicate expands inlined calls, and gives every frame and module a status") {
  const Service service;
  REQUIRE(service.upload(built("linked.debug")).status == 200);
  constexpr std::uint64_t base = 0x550000000000;
  const std::uint64_t call = base + probe("linked", "inlined");
  const Json answer = symbolicated(
      service, fmt::format(R"({{"signal":11,"sources":[],"modules":[
          {{"type":"elf","code_id":"{}","code_file":"/bin/shop","image_addr":"{:#x}","image_size":65536}},
          {{"type":"elf","code_id":"abcdef12","image_addr":"0x7f0000000000","image_size":4096}},
          {{"type":"pe","image_addr":"0x7e0000000000","image_size":1}}],
        "stacktraces":[{{"thread_id":7,"frames":[{},{},{},{}]}}]}})",
                           build_id_of(built("linked")), base, frame_at(base + 8),
                           frame_at(call + 1, R"(,"trust":"cfi")"), frame_at(0x7f0000000010), frame_at(base + 65536)));

  CHECK(answer["status"] == "completed");
  CHECK(answer["stacktraces"][0]["thread_id"] == 7);
  const Json& frames = answer["stacktraces"][0]["frames"];
  const symbols::InlineChain chain = chain_at("linked", "inlined");
  REQUIRE(frames.size() == 3 + chain.size());
  CHECK(frames[0]["status"] == "missing_symbol");
  for (std::size_t depth = 0; depth < chain.size(); ++depth) {
    const Json& frame = frames[1 + depth];
    CHECK(frame["status"] == "symbolicated");
    CHECK(frame["original_index"] == 1);
    CHECK(frame["instruction_addr"] == instruction_around(call));
    CHECK(frame["function"] == chain[depth].function);
    CHECK(frame["symbol"] == chain[depth].linkage_name);
    CHECK(frame["abs_path"] == chain[depth].file);
    CHECK(frame["lineno"] == chain[depth].line);
    CHECK(frame["package"] == "/bin/shop");
    CHECK(frame["trust"] == "cfi");
    CHECK(frame.value("sym_addr", "") == (chain[depth].inlined ? "" : hex(base + chain[depth].start)));
  }
  CHECK(frames[chain.size() + 1]["status"] == "missing");
  CHECK(frames[chain.size() + 2]["status"] == "unknown_image");
  CHECK(answer["modules"][0]["debug_status"] == "found");
  CHECK(answer["modules"][1]["debug_status"] == "missing");
  CHECK(answer["modules"][2]["debug_status"] == "unused");
  CHECK(service.metric(R"(backtrack_frames_total{status="symbolicated"})") == 1);
}

TEST_CASE("symbolicate takes a debug id, relative addresses, and the caller first") {
  const Service service;
  REQUIRE(service.upload(built("linked.debug")).status == 200);
  const std::string id = build_id_of(built("linked"));
  const auto byte = [&](std::size_t number) { return id.substr(2 * number, 2); };
  const std::string debug_id = byte(3) + byte(2) + byte(1) + byte(0) + '-' + byte(5) + byte(4) + '-' + byte(7) +
                               byte(6) + '-' + id.substr(16, 4) + '-' + id.substr(20, 12);
  const std::uint64_t call = probe("linked", "inlined");
  const Json frames = symbolicated(
      service, request_for(fmt::format(R"("type":"elf","debug_id":"{}")", debug_id),
                           frame_at(1, R"(,"addr_mode":"rel:9")") + ',' + frame_at(call, R"(,"addr_mode":"rel:0")"),
                           R"(,"options":{"frame_order":"caller_first"})"))["stacktraces"][0]["frames"];
  CHECK(frames.front()["status"] == "unknown_image");
  CHECK(frames.back()["function"] == "shop::weigh(int)");
  CHECK(frames.back()["instruction_addr"] == instruction_around(call));
  CHECK(frames.back()["addr_mode"] == "rel:0");
}

TEST_CASE("a program that is not position-independent is named wherever its image is said to be") {
  const TempDir folder;
  write_file(folder / "fixed.c", "#include <stdio.h>\nint main(void) { printf(\"%lu\", (unsigned long)main); }");
  REQUIRE(run({{"gcc", "-g", "-no-pie", "-Wl,--build-id", "fixed.c", "-o", "fixed"}, {}, folder.path()}).status == 0);
  const std::uint64_t offset = std::stoull(run({{folder / "fixed"}}).out) - 0x400000;
  const Service service;
  REQUIRE(service.upload(folder / "fixed").status == 200);
  for (const std::uint64_t base : {0x400000UL, 0x7f0000000000UL}) {
    const std::string module =
        fmt::format(R"("type":"elf","code_id":"{}","image_addr":{})", build_id_of(folder / "fixed"), base);
    const Json frame =
        symbolicated(service, request_for(module, frame_at(base + offset)))["stacktraces"][0]["frames"][0];
    CHECK(frame["function"] == "main");
    CHECK(frame["sym_addr"] == hex(base + offset));
  }
}

TEST_CASE("every architecture of a dSYM is kept, and its frames and crash reports are named") {
  const Service service;
  REQUIRE(service.upload(apple("fat/App.dSYM/Contents/Resources/DWARF/App")).status == 200);
  CHECK(Json::parse(service.ask("GET /symbols").body)["builds"].size() == 2);
  constexpr std::uint64_t base = 0x104000000;
  for (const auto& [architecture, step] : {std::pair("arm64", 4U), {"x86_64", 1U}}) {
    const std::uint64_t after = base + apple_offset("after_stop", architecture);
    const Json answer = symbolicated(
        service,
        request_for(fmt::format(R"("type":"macho","debug_id":"{}","image_addr":{})", apple_uuid(architecture), base),
                    frame_at(after, R"(,"adjust_instruction_addr":true)")));
    const Json& frame = answer["stacktraces"][0]["frames"][0];
    CHECK(frame["instruction_addr"] == hex(after - step));
    CHECK(fmt::format("{}:{}", frame.value("filename", ""), frame.value("lineno", 0)) == apple_line("weigh"));
    CHECK(answer["modules"][0]["arch"] == architecture);
  }

  const std::string report = fmt::format(
      "Thread 0 Crashed:\n0   Other   0x0000000000000010 0x0 + 16\n1   My App   {:#018x} {:#x} + {}\n\nBinary Images:\n"
      "{:#x} - {:#x} +My App arm64 (1.0) <{}> /My App\n",
      base + apple_offset("after_stop"), base, apple_offset("after_stop"), base, base + 0xffff, apple_uuid());
  CHECK(contains(service.ask("POST /symbolize", report).body, apple_line("weigh")));
}

TEST_CASE("by default it serves the user's own store, and takes no uploads") {
  const Service service({}, Service::Uploads::off);
  CHECK(service.ask("GET /healthcheck").body == "ok");
  CHECK(service.upload(built("gcc-dwarf5")).status == 403);
  CHECK_FALSE(contains(service.ask("POST /symbolicate", shop_request()).body, weigh));
  REQUIRE(run({backtrack({"symbols", "add", "--store", service.store(), built("gcc-dwarf5")})}).status == 0);
  CHECK(contains(service.ask("POST /symbolicate", shop_request()).body, weigh));
}

TEST_CASE("a lost or damaged index is made again from the file, which a lesser one never replaces") {
  const Service service;
  const std::string id = build_id_of(built("linked"));
  REQUIRE(service.upload(built("symtab")).status == 200);
  CHECK_FALSE(contains(service.ask("POST /symbolicate", shop_request()).body, weigh));
  CHECK(contains(service.upload(built("linked.debug")).body, R"("new":true)"));
  CHECK(contains(service.upload(built("stripped")).body, R"("new":false)"));
  CHECK(service.ask("GET /buildid/" + id + "/debuginfo").body == read_file(built("linked.debug")));

  const Path index = service.store() / (id + ".v1.index");
  std::filesystem::remove(index);
  CHECK(contains(service.ask("POST /symbolicate", shop_request()).body, weigh));
  write_file(index, "rot");
  CHECK(contains(service.ask("POST /symbolicate", shop_request()).body, weigh));
}

TEST_CASE("SIGTERM lets a request finish, closes idle connections, and each request has its line in the log") {
  Service service;
  const std::string file = read_file(built("linked.debug"));
  const RawClient idle(service.port());
  const RawClient uploading(service.port());
  uploading.send(head_of("POST /symbols", file.size(), with_token()) + file.substr(0, 100));
  REQUIRE(eventually([&] { return count_files(service.store()) == 1; }));
  CHECK(service.ask("GET /no%0Asuch%1b").status == 404);
  CHECK(eventually(
      [&] { return contains(service.ask("GET /metrics").body, R"(_total{route="other",status="404"} 1)"); }));

  ::kill(service.process().pid(), SIGTERM);
  CHECK(idle.answer().status == 0);
  uploading.send(file.substr(100));
  CHECK(uploading.answer().status == 200);
  const Outcome outcome = service.process().wait();
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, " 127.0.0.1 POST /symbols 200 "));
  CHECK_FALSE(contains(outcome.err, "\nsuch"));
  CHECK_FALSE(contains(outcome.err, token));
}

TEST_CASE("options that cannot work are refused at the start") {
  const Service first;
  const auto serve = [&](const Words& arguments) {
    return run({backtrack({"symbols", "serve", "--store", first.store(), "--listen", "127.0.0.1:0"}) + arguments});
  };
  CHECK(is_error(serve({"--listen", "127.0.0.1:" + std::to_string(first.port())}), "Address already in use"));
  CHECK(is_error(serve({"--token-file", "/dev/null"}), "/dev/null is empty"));
  CHECK(serve({"--listen", "127.0.0.1:65536"}).status == 2);
  CHECK(serve({"--store", first.url()}).status == 2);
  const RedisServer redis;
  CHECK(contains(serve({"--store", redis.url(), "--token-file", "/dev/null"}).err, "uploads need --files"));
}

}  // namespace bt::test
