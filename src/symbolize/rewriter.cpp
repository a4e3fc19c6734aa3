#include "symbolize/rewriter.hpp"

#include "symbolize/formats.hpp"
#include "symbolize/scanner.hpp"

namespace bt::symbolize {

std::string Rewriter::feed(std::string_view piece) {
  held_ += piece;
  std::string out;
  if (!in_report_ && piece.find('\n') != std::string_view::npos) {
    const std::string_view whole_lines = std::string_view(held_).substr(0, held_.rfind('\n') + 1);
    std::size_t ready = 0;
    for (const Line& line : lines_of(whole_lines)) {
      if (is_ips_header(line.text) || needs_binary_images(line.text)) break;
      ready += line.text.size() + line.ending.size();
    }
    const bool met_report = ready < whole_lines.size();
    out = release(ready);
    in_report_ = met_report;
  }
  if (held_.size() > most_held) out += finish();
  return out;
}

std::string Rewriter::finish() {
  held_ = rewrite_crash_reports(rewrite_ips_reports(held_, lookups_), lookups_);
  in_report_ = false;
  return release(held_.size());
}

std::string Rewriter::release(std::size_t size) {
  std::string out = rewrite_raw_traces(std::string_view(held_).substr(0, size), lookups_);
  held_.erase(0, size);
  return out;
}

}  // namespace bt::symbolize
