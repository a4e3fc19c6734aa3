// Fails each GoogleTest test that leaks, frees badly or damages the heap. In one file of the program:
//
//     static const bool checking_leaks = backtrack::GTestListener::install();
#pragma once

#include <gtest/gtest.h>

#include <backtrack/leak_scope.hpp>
#include <optional>
#include <string>

namespace backtrack {

/// Checks each test, from before its fixture is constructed until after it is destroyed.
class GTestListener : public testing::EmptyTestEventListener {
 public:
  /// Appends one to GoogleTest's listeners, before or in `main`. Returns true.
  static bool install() {
    testing::UnitTest::GetInstance()->listeners().Append(new GTestListener);
    return true;
  }

  void OnTestStart(const testing::TestInfo& test) override {
    scope_.emplace([&test](const std::string& message) { ADD_FAILURE_AT(test.file(), test.line()) << message; });
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    detail::wipe_stack_for_check();
    scope_.reset();
    asm volatile("");
  }

 private:
  std::optional<LeakScope> scope_;
};

}  // namespace backtrack
