#include "support/property.hpp"

#include <doctest/doctest.h>

#include <sstream>

namespace bt::test {

void check_property(const std::function<void()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 20260101;
  const rc::detail::TestResult result =
      rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata{}, parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  INFO(message.str());
  CHECK(result.is<rc::detail::SuccessResult>());
}

std::uint64_t any_below(std::uint64_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(0, limit));
}

}  // namespace bt::test
