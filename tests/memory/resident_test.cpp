#include "memory/consumer.hpp"

namespace bt::test {

using nlohmann::json;

constexpr int mib = 1 << 20;

TEST_CASE_FIXTURE(WithConsumer, "freed memory that stays resident is the allocator's, whichever that is") {
  std::string allocator;
  SUBCASE("slabs") { allocator = "slabs"; }
  SUBCASE("glibc") { allocator = "glibc"; }
  SUBCASE("jemalloc") {
    allocator = "jemalloc";
    environment = {"LD_PRELOAD=libjemalloc.so.2"};
  }
  const Outcome outcome =
      consume({"--profile", allocator == "slabs" ? "--allocator=slabs" : "--allocator=system"}, {"fragment"});
  const json& memory = report["processes"][0]["memory"];
  INFO(memory.dump());
  CHECK(memory["allocator"] == allocator);
  CHECK(memory["live"] > 4'000'000);
  CHECK(memory["live"] < 4'200'000);
  CHECK(memory["idle"] > 25'000'000);
  CHECK(memory["mapped"] < mib);
  CHECK(memory["other"] < memory["resident"].get<int>() / 20);
  CHECK(memory["peak_resident"] >= memory["resident"]);
  CHECK(contains(outcome.err, "Much of it is freed memory"));
}

TEST_CASE_FIXTURE(WithConsumer, "mappings grow by their resident bytes, under the stack that made them") {
  const auto growth_by = [&](const Words& steps, std::string_view function) {
    CHECK(consume({}, Words{"@a"} + steps + Words{"@b"}).status == 0);
    const json entry = entry_of(diff("a", "b")["growth"], function);
    return entry.is_null() ? 0 : entry["bytes"].get<int>();
  };
  CHECK(growth_by({"map", "punch"}, "map") == 4 * mib);
  CHECK(growth_by({"map", "remap"}, "map") == 12 * mib);
  CHECK(growth_by({"map", "unmap"}, "map") == 0);
  CHECK(growth_by({"move_break"}, "move_break") == doctest::Approx(4 * mib).epsilon(0.01));

  CHECK(growth_by({"map"}, "map") == 8 * mib);
  CHECK(report["processes"][0]["memory"]["mapped"] >= 8 * mib);
  const Outcome failed = command({"diff", "--fail-over=1M", "a", "b"});
  CHECK(failed.status != 0);
  CHECK(contains(failed.out, "held"));

  CHECK(growth_by({"reserve"}, "reserve") == 0);
  CHECK(command({"diff", "--fail-over=1M", "a", "b"}).status == 0);
}

}  // namespace bt::test
