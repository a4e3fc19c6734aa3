#include <doctest/doctest.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "library/helpers.hpp"
#include "os/cpu.hpp"
#include "support/process.hpp"

namespace bt::test {
namespace {

std::string hex(std::uint64_t number) { return (std::ostringstream() << "0x" << std::hex << number).str(); }

}  // namespace

TEST_CASE("a raw frame has its module, its build id, and an offset that addr2line takes") {
  const Plugin plugin(Plugin::path(200));
  const std::array frames{plugin.capture()[1], backtrack::Address{0x1235}};
  const backtrack::Location found = backtrack::resolve(frames).locations.at(0);
  const std::string offset = hex(found.offset - os::cpu::instruction_alignment);
  CHECK(backtrack::to_raw_string(frames, "  ") ==
        "  #0 (" + Plugin::path(200) + "+" + offset + ") (BuildId: " + found.build_id + ")\n  #1 0x1234\n");
  CHECK(run({.arguments = {"addr2line", "-fs", "-e", found.module, offset}}).out == "inner_200\nplugin.c:4\n");
  CHECK(contains(run({.arguments = {"readelf", "-n", found.module}}).out, "Build ID: " + found.build_id + "\n"));
}

TEST_CASE("write_raw writes the same text, and survives a closed pipe") {
  const auto trace = backtrack::capture<4>();
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(backtrack::write_raw(ends[1], trace, "> "));
  std::string text(8192, '\0');
  text.resize(static_cast<std::size_t>(read(ends[0], text.data(), text.size())));
  CHECK(text == backtrack::to_raw_string(trace, "> "));
  close(ends[0]);
  CHECK_FALSE(backtrack::write_raw(ends[1], trace));
  close(ends[1]);
}

TEST_CASE("a Sentry event has the outermost frame first, and each module's image once") {
  const auto trace = backtrack::capture<2>();
  const backtrack::Location found = backtrack::resolve(trace).locations.at(0);
  const auto event = nlohmann::json::parse(backtrack::to_sentry_event(trace, "Oops", "a \"quote\" and \xff"));
  CHECK(event.at("platform") == "native");
  CHECK(event.at("event_id").get<std::string>().size() == 32);
  const auto& exception = event.at("exception").at("values").at(0);
  CHECK(exception.at("type") == "Oops");
  CHECK(exception.at("value") == "a \"quote\" and \xef\xbf\xbd");
  CHECK(exception.at("stacktrace").at("frames").at(0).at("instruction_addr") == hex(trace[1]));
  CHECK(exception.at("stacktrace").at("frames").at(1).at("instruction_addr") == hex(trace[0]));

  REQUIRE(event.at("debug_meta").at("images").size() == 1);
  const auto& image = event.at("debug_meta").at("images").at(0);
  const auto byte = [&](std::size_t index) { return found.build_id.substr(2 * index, 2); };
  CHECK(image.at("type") == "elf");
  CHECK(image.at("code_file") == found.module);
  CHECK(image.at("code_id") == found.build_id);
  CHECK(image.at("debug_id") == byte(3) + byte(2) + byte(1) + byte(0) + "-" + byte(5) + byte(4) + "-" + byte(7) +
                                    byte(6) + "-" + byte(8) + byte(9) + "-" + found.build_id.substr(20, 12));
  CHECK(image.at("image_addr") == hex(found.address - found.offset));
  CHECK(image.at("image_size") > found.offset);
}

}  // namespace bt::test
