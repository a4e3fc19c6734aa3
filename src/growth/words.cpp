#include "growth/words.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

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

std::string rounded_bytes(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1000 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit > 0 && std::abs(bytes) < 100 ? 1 : 0, units[unit]);
}

double seconds_spanned(const report::Change& change) {
  return static_cast<double>(static_cast<std::int64_t>(change.moments.back().time - change.moments.front().time)) / 1e9;
}

std::string rounded_time(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::abs(seconds));
  if (whole < 60) return fmt::format("{:.1f} s", std::abs(seconds));
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace bt::growth
