#include "growth/words.hpp"

#include <fmt/core.h>

#include "report/words.hpp"

namespace bt::growth {

std::string with_sign(std::int64_t number) {
  const auto bits = static_cast<std::uint64_t>(number);
  return number < 0 ? "-" + report::grouped(-bits) : (number > 0 ? "+" : "") + report::grouped(bits);
}

std::string in_words(const report::Difference& difference) {
  const std::int64_t blocks = difference.blocks;
  return fmt::format("{} B ({} block{})", with_sign(difference.bytes), blocks == 0 ? "no more" : with_sign(blocks),
                     blocks == 1 || blocks == -1 ? "" : "s");
}

double seconds_spanned(const report::Change& change) {
  return static_cast<double>(static_cast<std::int64_t>(change.moments.back().time - change.moments.front().time)) / 1e9;
}

double per_second(std::int64_t amount, const report::Change& change) {
  const double seconds = seconds_spanned(change);
  return seconds > 0 ? static_cast<double>(amount) / seconds : 0;
}

}  // namespace bt::growth
