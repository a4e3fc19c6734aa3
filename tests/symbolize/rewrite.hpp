#pragma once

#include <fmt/core.h>

#include "symbolize/rewriter.hpp"
#include "symbols/apple.hpp"

namespace bt::symbolize {

using namespace symbols::test;
using Warnings = std::vector<std::string>;

struct Rewritten {
  std::string text;
  Warnings warnings;
};

/// Also checks that it makes no difference how the text is cut, and that a second pass changes nothing.
inline Rewritten rewrite(const std::string& text) {
  symbols::Resolver resolver(symbols::file_source({apple("arm64")}));
  const auto in_pieces = [&](std::string_view whole, std::size_t size) {
    Rewritten result;
    Rewriter rewriter(resolver, [&](const std::string& warning) { result.warnings.push_back(warning); });
    for (std::size_t at = 0; at < whole.size(); at += size) result.text += rewriter.feed(whole.substr(at, size));
    result.text += rewriter.finish();
    return result;
  };
  Rewritten result = in_pieces(text, text.size());
  CHECK(in_pieces(text, 1).text == result.text);
  CHECK(in_pieces(result.text, 50).text == result.text);
  return result;
}

inline std::string with_crlf(std::string_view text) {
  std::string out;
  for (const char c : text) out += c == '\n' ? std::string("\r\n") : std::string(1, c);
  return out;
}

}  // namespace bt::symbolize
