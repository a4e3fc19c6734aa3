#include "symbolize/rewriter.hpp"

#include "symbolize/formats.hpp"
#include "symbolize/scanner.hpp"

namespace bt::symbolize {
namespace {

/// Where the last line ends that is known to be whole, if that is after `from`. A CR may yet be followed by an LF.
std::size_t end_of_whole_lines(std::string_view text, std::size_t from) {
  const std::string_view fresh = text.substr(from);
  const std::size_t last = fresh.substr(0, fresh.find_last_not_of('\r') + 1).find_last_of("\r\n");
  return last == std::string_view::npos ? 0 : from + last + 1;
}

}  // namespace

std::string Rewriter::feed(std::string_view piece) {
  const std::size_t last_held = held_.empty() ? 0 : held_.size() - 1;
  held_ += piece;
  std::string out;
  if (const std::size_t whole = in_report_ ? 0 : end_of_whole_lines(held_, last_held); whole != 0) {
    std::size_t ready = 0;
    for (const Line& line : lines_of(std::string_view(held_).substr(0, whole))) {
      if (opens_ips_report(line.text) || needs_binary_images(line.text)) break;
      ready += line.size();
    }
    out = release(ready);
    in_report_ = ready < whole;
  }
  if (held_.size() > most_held) out += release_all();
  return out;
}

std::string Rewriter::finish() {
  std::string out = release_all();
  if (!lookups_.has_met_frames()) {
    lookups_.warn("nothing was named: the input has no raw frame, Apple crash report, sample or spindump");
  }
  return out;
}

std::string Rewriter::release_all() {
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
