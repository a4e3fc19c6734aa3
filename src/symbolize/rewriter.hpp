#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "symbolize/lookups.hpp"

namespace bt::symbolize {

/// Gives names to the raw traces, sanitizer frames and Apple crash reports in a text, and leaves the rest byte for
/// byte. The text may arrive in pieces, cut anywhere. It opens no file itself: what can be read is up to the resolver.
///
///     Rewriter rewriter(resolver, warn);
///     std::string out = rewriter.feed(text);
///     out += rewriter.finish();
class Rewriter {
 public:
  /// Text is passed on as it stands once this much is held back: a longer line, or a longer crash report.
  static constexpr std::size_t most_held = 64 << 20;

  /// `warn` is told once of each module whose symbols are missing or faulty, of a report that cannot be read, and of a
  /// text that has no frame at all.
  Rewriter(symbols::Resolver& resolver, Warn warn) : lookups_(resolver, std::move(warn)) {}

  /// Returns every whole line so far, rewritten. From the start of an Apple report on, text is held until `finish`,
  /// because the images are listed after the frames.
  std::string feed(std::string_view piece);
  std::string finish();

 private:
  std::string release(std::size_t size);
  std::string release_all();

  Lookups lookups_;
  std::string held_;
  bool in_report_ = false;
};

}  // namespace bt::symbolize
