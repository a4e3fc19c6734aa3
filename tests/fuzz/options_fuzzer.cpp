#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "options/parse.hpp"
#include "options/selection.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::vector<char> text(size + 1);  // Exactly as long as promised, so that a step past the end is seen.
  std::copy_n(data, size, text.begin());

  bt::options::Parser parser(text);
  while (const std::optional<bt::options::Setting> setting = parser.next()) {
    const bt::options::Option& option = *setting->option;
    const bool is_number = option.kind == bt::options::Kind::number || option.kind == bt::options::Kind::bytes;
    if (is_number && (setting->number < option.least || setting->number > option.most)) std::abort();
    if (!setting->text.empty() && *(setting->text.data() + setting->text.size()) != '\0') std::abort();
    bt::options::matches(setting->text, "/usr/bin/aaaa-[a].so");
  }
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  if (parser.error() && !std::ranges::all_of(parser.error()->message(), is_plain)) std::abort();
  return 0;
}
