#include "capture/walk.hpp"

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <memory>
#include <set>
#include <sstream>
#include <thread>
#include <vector>

#include "capture/generated_code.hpp"
#include "capture/generated_function.hpp"
#include "capture/libunwind.hpp"
#include "capture/maze.hpp"
#include "capture/recorder.hpp"
#include "os/glibc/frames.hpp"
#include "os/glibc/loader.hpp"

namespace bt::capture {
namespace {

struct Frames {
  std::vector<Address> addresses;
  bool truncated = false;

  friend bool operator==(const Frames&, const Frames&) = default;
};

std::string to_string(const Frames& frames) {
  std::ostringstream text;
  for (const Address address : frames.addresses) text << ' ' << std::hex << address;
  return text.str() + (frames.truncated ? " ..." : "");
}

Frames frames_by(std::size_t depth, const auto& walker) {
  std::vector<Address> addresses(depth);
  const Walked walked = walker(std::span(addresses));
  addresses.resize(walked.count);
  return {addresses, walked.truncated};
}

/// Walks from one caller in each of our ways.
struct Walkers {
  RuleCache rules;
  Recorder recorder;

  Walkers() {
    rules.set_keeper([](const Image& /*image*/, void* /*context*/) { return true; }, nullptr);
    recorder.start();
  }

  Frames walked(const os::cpu::Caller& caller, std::size_t depth) {
    return frames_by(depth, [&](std::span<Address> frames) { return walk(rules, caller, frames); });
  }

  Frames recorded(const os::cpu::Caller& caller, std::size_t depth) {
    const Stack& stack = *recorder.record(caller, depth, static_cast<Tag>(depth));
    Frames frames{.truncated = stack.truncated};
    for (const Slot slot : stack.frames()) frames.addresses.push_back(slot.value());
    return frames;
  }

  [[gnu::noinline]] Frames from_caller() { return walked(os::cpu::caller_of(backtrack::detail::own_frame()), 64); }
};

struct Comparison {
  Walkers walkers;
  std::size_t stacks = 0;
  std::size_t differences = 0;
  std::set<std::vector<Address>> distinct;

  [[gnu::noinline]] void compare(std::size_t depth) {
    const os::cpu::Caller caller = os::cpu::caller_of(backtrack::detail::own_frame());
    const Frames oracle =
        frames_by(depth, [&](std::span<Address> frames) { return walk_with_libunwind(caller, frames); });
    ++stacks;
    for (const Frames& ours : {walkers.walked(caller, depth), walkers.recorded(caller, depth)}) {
      if (ours != oracle && ++differences <= 3) MESSAGE("libunwind:", to_string(oracle), "\nours:", to_string(ours));
    }
    distinct.insert(oracle.addresses);
  }

  void run(std::uint32_t seed, int descents) {
    std::mt19937 random(seed);
    for (int i = 0; i < descents; ++i) {
      descend(random, 1 + i % 6, [&] {
        for (const std::size_t depth : {4U, 16U, 96U}) compare(depth);
      });
    }
  }
};

/// The frames that are seen from a function which `call(next, argument)` calls.
Frames frames_through(const auto& call) {
  struct State {
    Walkers walkers;
    Frames frames;
  };
  const auto state = std::make_unique<State>();
  call([](void* erased) { static_cast<State*>(erased)->frames = static_cast<State*>(erased)->walkers.from_caller(); },
       state.get());
  return state->frames;
}

}  // namespace

TEST_CASE("the fast walker and the recorder agree with libunwind, frame for frame") {
  REQUIRE(load_libunwind());
  const auto comparison = std::make_unique<Comparison>();
  comparison->run(1, 30000);
  std::thread([&] { comparison->run(2, 5000); }).join();
  CHECK(comparison->stacks >= 100000);
  CHECK(comparison->distinct.size() >= 20000);
  CHECK(comparison->differences == 0);
}

TEST_CASE("code with no unwind tables is walked by its frame pointer") {
  const Frames without = frames_through(call_without_tables);
  CHECK(!without.truncated);
  CHECK(without.addresses.size() == frames_through(call_from_odd_register_frame).addresses.size());
}

TEST_CASE("generated code is walked by the table or the single entry that was registered, and only until it is not") {
  const auto is_walked = [](const test::GeneratedFunction& function) {
    // With no optimisation, the call operator has a frame of its own.
    const std::size_t expected = frames_through(call_from_odd_register_frame).addresses.size() + 1;
    const Frames frames = frames_through(function);
    return !frames.truncated && frames.addresses.size() == expected;
  };
  const test::GeneratedFunction small(0);
  const test::GeneratedFunction large(96);
  CHECK_FALSE(is_walked(small));
  generated_code->add(os::address_of(small.table()));
  generated_code->add(os::address_of(large.description()));
  CHECK(is_walked(small));
  CHECK(is_walked(large));
  generated_code->remove(os::address_of(small.table()));
  CHECK_FALSE(is_walked(small));
  CHECK(is_walked(large));

  // A table that was dropped without a word is not read, and nor is one that was never there.
  ::mprotect(large.table(), 1, PROT_NONE);
  CHECK_FALSE(is_walked(large));
  generated_code->remove(os::address_of(large.description()));
  generated_code->add(0);
  CHECK_FALSE(generated_code->find(0));
}

TEST_CASE("a wrong rule ends the trace, and not the program") {
  auto* const pages = static_cast<char*>(::mmap(nullptr, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (const Address wild : {Address{0}, Address{24}, os::address_of(pages),
                             os::glibc::main_stack_top() + (Address{1} << 30), ~Address{15}, ~Address{0}}) {
    const Frames frames = frames_through(
        [&](auto next, void* argument) { call_with_wrong_tables(next, argument, os::pointer_to(wild)); });
    CHECK(frames.addresses.back() - reinterpret_cast<Address>(&call_with_wrong_tables) <= 20);
    CHECK(frames.truncated);
  }
  ::munmap(pages, 8192);
}

TEST_CASE("a stack from makecontext is walked to its bottom") {
  static Frames frames;
  std::vector<char> stack(256 << 10);
  ucontext_t outside{};
  ucontext_t inside{};
  ::getcontext(&inside);
  inside.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
  inside.uc_link = &outside;
  ::makecontext(&inside, [] { frames = frames_through(call_from_odd_register_frame); }, 0);
  ::swapcontext(&outside, &inside);
  CHECK(!frames.truncated);
  CHECK(os::glibc::is_context_bottom(frames.addresses.back()));
}

}  // namespace bt::capture
