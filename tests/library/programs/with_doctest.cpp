#include <backtrack/doctest.hpp>
#include <cstdio>

#include "leaks.hpp"

REGISTER_LISTENER("leaks", 1, backtrack::DoctestListener);

TEST_CASE("leaks by malloc") {
  void* block = std::malloc(101);
  ESCAPE(block);
}

TEST_CASE("is clean after a leak") {
  INFO("context ", std::string(100, 'x'));
  SUBCASE("one") { MESSAGE("a message that is too long for a small string"); }
  SUBCASE("two") { CHECK_THROWS(throw std::string(100, 'x')); }
}

TEST_CASE("leaks by new") { ESCAPE(new char[102]); }

TEST_CASE("leaks and litters") { LEAK_AND_LITTER(103); }

TEST_CASE("leaks in a subcase") {
  SUBCASE("tidy") {}
  SUBCASE("sloppy") { ESCAPE(std::malloc(104)); }
}

TEST_CASE("keeps a block") { kept = std::malloc(105); }

TEST_CASE("drops an earlier test's block") { kept = nullptr; }

TEST_CASE("ignores a block") { backtrack_ignore(std::malloc(106)); }

__attribute__((noinline)) static void litter() { LEAK_AND_LITTER(107); }

TEST_CASE("leaks in a scope") {
  const backtrack::LeakScope scope([](const std::string& message) { std::printf("scope: %s", message.c_str()); });
  litter();
}
