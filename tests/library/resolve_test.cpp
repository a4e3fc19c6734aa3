#include <doctest/doctest.h>

#include <thread>

#include "library/helpers.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace bt::test {
namespace {

using ErrorKind = backtrack::ResolveError::Kind;

constexpr unsigned inlined_line = __LINE__ + 1;
[[gnu::always_inline]] inline void capture_inlined(backtrack::Trace& trace) { trace = backtrack::capture(); }
void capture_around(backtrack::Trace& trace) { capture_inlined(trace); }

}  // namespace

TEST_CASE("resolve gives inlined functions, lines, modules and offsets") {
  backtrack::Trace trace;
  capture_around(trace);
  const backtrack::Resolved resolved = backtrack::resolve(trace);
  CHECK_FALSE(resolved.error);
  REQUIRE(resolved.locations.size() > trace.size());
  const backtrack::Location& inlined = resolved.locations[0];
  const backtrack::Location& around = resolved.locations[1];
  CHECK(contains(inlined.function, "capture_inlined"));
  CHECK(inlined.file == source_path("tests/library/resolve_test.cpp").string());
  CHECK(inlined.line == inlined_line);
  CHECK(inlined.inlined);
  CHECK(contains(around.function, "capture_around"));
  CHECK(around.line == inlined_line + 1);
  CHECK_FALSE(around.inlined);
  CHECK(around.address == trace[0]);
  CHECK(around.module == std::filesystem::read_symlink("/proc/self/exe").string());
  CHECK(around.build_id.size() >= 16);
  CHECK(backtrack::resolve(trace).locations == resolved.locations);
}

TEST_CASE("null, wild and stale addresses are unknown, and the others still resolve") {
  const int local = 0;
  backtrack::Address stale = 0;
  {
    const Plugin plugin(Plugin::path(200));
    stale = plugin.capture()[1];
    CHECK_FALSE(backtrack::resolve({&stale, 1}).error);
  }
  for (const backtrack::Address bad : {stale, backtrack::Address{0}, backtrack::Address{1}, ~backtrack::Address{0},
                                       reinterpret_cast<backtrack::Address>(&local)}) {
    const backtrack::Resolved resolved = backtrack::resolve(std::array{bad, backtrack::capture()[0]});
    REQUIRE(resolved.locations.size() == 2);
    CHECK(resolved.locations[0] == backtrack::Location{.address = bad});
    CHECK(resolved.locations[1].line == __LINE__ - 3);
    REQUIRE(resolved.error);
    CHECK(resolved.error->kind == ErrorKind::unknown_address);
  }
  CHECK(backtrack::resolve({}).locations.empty());
}

TEST_CASE("without symbols, a frame is a module and an offset, and the error says why") {
  const TempDir directory;
  const std::string copy = directory / "copy.so";
  std::filesystem::copy(Plugin::path(200), copy);
  ErrorKind expected = ErrorKind::no_symbols;
  SUBCASE("stripped") { REQUIRE(run({.arguments = {"strip", copy}}).status == 0); }
  SUBCASE("deleted") { expected = ErrorKind::bad_symbols; }
  const Plugin plugin(copy);
  if (expected == ErrorKind::bad_symbols) std::filesystem::remove(copy);

  const backtrack::Resolved resolved = backtrack::resolve(plugin.capture());
  const backtrack::Location& nameless = resolved.locations.at(1);
  CHECK(nameless.function.empty());
  CHECK(nameless.module == copy);
  CHECK(nameless.offset == backtrack::resolve(Plugin(Plugin::path(200)).capture()).locations.at(1).offset);
  REQUIRE(resolved.error);
  CHECK(resolved.error->kind == expected);
  CHECK(contains(resolved.error->message, copy));
}

TEST_CASE("resolve_async outlives its frames and their module") {
  std::future<backtrack::Resolved> future;
  {
    const Plugin plugin(Plugin::path(4000));
    future = backtrack::resolve_async(plugin.capture());
  }
  CHECK(future.get().locations.at(1).function == "inner_4000");
}

TEST_CASE("threads that resolve at once get the same answers") {
  const backtrack::Trace trace = backtrack::capture();
  std::array<std::vector<backtrack::Location>, 4> answers;
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (auto& answer : answers) {
      threads.emplace_back([&] {
        for (int i = 0; i < 100; ++i) answer = backtrack::resolve(trace).locations;
      });
    }
  }
  for (const auto& answer : answers) CHECK(answer == backtrack::resolve(trace).locations);
}

TEST_CASE("answers stay the same when more addresses are asked about than are remembered") {
  const backtrack::Trace trace = backtrack::capture();
  const backtrack::Resolved before = backtrack::resolve(trace);
  std::vector<backtrack::Address> many(5000);
  for (std::size_t i = 0; i < many.size(); ++i) many[i] = trace[0] + i;
  CHECK(backtrack::resolve(many).locations.size() >= many.size());
  CHECK(backtrack::resolve(trace).locations == before.locations);
}

}  // namespace bt::test
