// Lines and tables for a terminal. All text passes through here, which is where it is made printable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <vector>

namespace bt::report {

enum class Tone : std::uint8_t { plain, faint, strong, place, good, warning, bad };

struct Span {
  std::string text;
  Tone tone = Tone::plain;
};

/// The cells of a table's row. The last that has text may run on past its column.
using Row = std::vector<Span>;

class Page {
 public:
  Page(std::ostream& out, bool colour) : out_(&out), colour_(colour) {}

  /// Puts a blank line before what comes next, unless that is the first.
  void paragraph() { gap_ = started_; }

  void line(std::initializer_list<Span> spans);
  void table(std::size_t indent, const std::vector<Row>& rows);

 private:
  std::string painted(const Span& span) const;
  void put(const std::string& line);

  std::ostream* out_;
  bool colour_;
  bool started_ = false;
  bool gap_ = false;
};

}  // namespace bt::report
