#include <backtrack/gtest.hpp>

#include "leaks.hpp"

[[maybe_unused]] static const bool checking_leaks = backtrack::GTestListener::install();

TEST(Leaks, ByMalloc) {
  void* block = std::malloc(101);
  ESCAPE(block);
}

TEST(Clean, AfterALeak) {
  SCOPED_TRACE("a trace that is too long for a small string");
  RecordProperty("key", "a value that is too long for a small string");
}

TEST(Leaks, AndLitters) { LEAK_AND_LITTER(103); }

TEST(Clean, KeepsABlock) { kept = std::malloc(105); }

TEST(Clean, DropsAnEarlierBlock) { kept = nullptr; }

struct Fixture : testing::Test {
  ~Fixture() override { LEAK_AND_LITTER(104); }
};
TEST_F(Fixture, LeaksAtItsEnd) {}

TEST(Errs, FreesTwice) {
  void* volatile block = std::malloc(107);
  std::free(block);
  std::free(block);
  block = nullptr;
}

TEST(Errs, OverflowsABlockThatItKeeps) {
  static volatile std::size_t size = 108;
  static volatile char* volatile block = static_cast<char*>(std::malloc(size));
  block[size] = 0;
}

TEST(Clean, Dies) {
  for (const char* style : {"fast", "threadsafe"}) {
    testing::GTEST_FLAG(death_test_style) = style;
    EXPECT_DEATH(std::abort(), "");
    EXPECT_EXIT(std::exit(0), testing::ExitedWithCode(0), "");
  }
}
