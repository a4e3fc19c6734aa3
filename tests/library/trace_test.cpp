#include <doctest/doctest.h>

#include <algorithm>
#include <csignal>
#include <type_traits>

#include "library/helpers.hpp"

namespace bt::test {
namespace {

using backtrack::Address;
using backtrack::Unwinder;

static_assert(std::is_trivially_copyable_v<backtrack::Trace>);
static_assert(std::is_same_v<decltype(backtrack::capture()), backtrack::BasicTrace<16>>);

std::vector<Address> inner(int way, std::size_t skip, Unwinder unwinder) {
  if (way == 0) return backtrack::capture_n(2, skip, unwinder);
  if (way == 1) {
    const auto trace = backtrack::capture<2>(skip, unwinder);
    return {trace.begin(), trace.end()};
  }
  std::vector<Address> frames(2);
  frames.resize(backtrack::capture_into(frames, skip, unwinder));
  return frames;
}
std::vector<Address> middle(int way, std::size_t skip, Unwinder unwinder) { return inner(way, skip, unwinder); }
std::vector<Address> outer(int way, std::size_t skip, Unwinder unwinder) { return middle(way, skip, unwinder); }

std::vector<Address> capture_at_depth(int depth, std::size_t max, std::size_t skip) {
  return depth == 0 ? backtrack::capture_n(max, skip) : capture_at_depth(depth - 1, max, skip);
}

backtrack::Trace from_handler;
void capture_in_handler(int /*number*/) { from_handler = backtrack::capture(); }
void raise_signal() { std::raise(SIGUSR1); }

}  // namespace

TEST_CASE("each way of capturing starts at its caller, less the frames to skip") {
  for (const Unwinder unwinder : {Unwinder::fast, Unwinder::precise}) {
    REQUIRE(backtrack::is_available(unwinder));
    for (int way = 0; way < 3; ++way) {
      CHECK(functions_of(outer(way, 0, unwinder)) == std::vector<std::string>{"inner", "middle"});
      CHECK(functions_of(outer(way, 1, unwinder)) == std::vector<std::string>{"middle", "outer"});
      CHECK(outer(way, 500, unwinder).empty());
      CHECK(outer(way, SIZE_MAX, unwinder).empty());
    }
  }
}

TEST_CASE("the fast and the precise unwinder find the same whole stack") {
  const auto fast = backtrack::capture<64>();
  const auto precise = backtrack::capture<64>(0, Unwinder::precise);
  CHECK_FALSE(fast.truncated);
  CHECK_FALSE(precise.truncated);
  CHECK(fast.size() > 4);
  CHECK(std::ranges::equal(backtrack::Frames(fast).subspan(1), backtrack::Frames(precise).subspan(1)));
  CHECK(backtrack::capture<2>().truncated);
}

TEST_CASE("capture_n takes as many frames as there are, or as were asked for") {
  const std::size_t base = capture_at_depth(0, SIZE_MAX, 0).size();
  CHECK(capture_at_depth(3000, SIZE_MAX, 0).size() == base + 3000);
  CHECK(capture_at_depth(3000, SIZE_MAX, 2900).size() == base + 100);
  CHECK(capture_at_depth(3000, 70, 0).size() == 70);
  CHECK(capture_at_depth(0, 0, 0).empty());
}

TEST_CASE("capture_into leaves the rest of its memory alone") {
  std::vector<Address> frames(200, 7);
  const std::size_t count = backtrack::capture_into(frames, 1);
  CHECK(static_cast<std::size_t>(std::ranges::count(frames, 7)) == frames.size() - count);
  CHECK(backtrack::capture_into({}) == 0);
}

TEST_CASE("a trace from a signal handler goes on into the interrupted code") {
  const auto earlier = std::signal(SIGUSR1, capture_in_handler);
  raise_signal();
  std::signal(SIGUSR1, earlier);
  const std::vector<std::string> functions = functions_of(from_handler);
  CHECK(functions.front() == "capture_in_handler");
  CHECK(std::ranges::count(functions, "raise_signal") == 1);
}

TEST_CASE("a plugin that takes another's place has its own rules and names") {
  std::vector<Address> callers;
  for (const int size : {200, 4000, 200, 4000}) {
    const Plugin plugin(Plugin::path(size));
    const backtrack::Trace trace = plugin.capture();
    const std::vector<std::string> functions = functions_of(trace);
    REQUIRE(functions.size() > 4);
    CHECK(functions[1] == "inner_" + std::to_string(size));
    CHECK(functions[2] == "call_back");
    CHECK(functions[3] == "capture");
    callers.push_back(trace[4]);
  }
  CHECK(std::ranges::count(callers, callers.front()) == 4);
}

TEST_CASE("with no instrumented code, that unwinder says so and gives nothing") {
  CHECK_FALSE(backtrack::is_available(Unwinder::instrumented));
  CHECK(backtrack::capture(0, Unwinder::instrumented).empty());
}

}  // namespace bt::test
