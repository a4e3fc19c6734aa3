#include <fmt/core.h>

#include <optional>

#include "report/printable.hpp"
#include "symbolize/formats.hpp"
#include "symbolize/scanner.hpp"
#include "symbols/build.hpp"

namespace bt::symbolize {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// A line, cut as:  HEAD [in NAME] (PATH+0xOFFSET) [(BuildId: ID)] TAIL
struct RawFrame {
  std::string_view head;
  std::string_view reference;  ///< The parentheses, with all that they hold.
  std::string_view tail;
  symbols::Module module;
  symbols::Address offset = 0;
  Lookups::HasName has_name = Lookups::HasName::no;
  bool is_summary = false;
};

/// What follows `#N `, and the runtime address if there is one.
std::optional<Scanner> after_frame_number(std::string_view text) {
  std::optional<Scanner> found;
  for (std::size_t mark = text.find('#'); mark != nowhere; mark = text.find('#', mark + 1)) {
    Scanner scanner{text.substr(mark + 1)};
    if (!scanner.decimal() || !scanner.skip_any(blanks)) continue;
    const bool has_address = scanner.hex() && scanner.skip_any(blanks);
    // The prefix may have a `#12 ` of its own, as a build's log does.
    if (has_address || scanner.rest.starts_with("(/")) return scanner;
    found = scanner;
  }
  return found;
}

/// Where the module's parenthesis opens. Both the name before it and the path may hold others.
std::size_t opening_in(std::string_view text) {
  if (text.starts_with('(')) return 0;
  std::size_t space = text.find(" (/");
  if (space == nowhere) space = text.rfind(" (");
  return space == nowhere ? nowhere : space + 1;
}

/// Reads `0xOFFSET) (BuildId: ID)`, and leaves the scanner at the tail.
bool read_offset_and_id(Scanner& scanner, RawFrame& frame) {
  const std::optional<std::uint64_t> offset = scanner.hex();
  if (!offset || !scanner.skip(")")) return false;
  frame.offset = *offset;
  if (!scanner.skip(" (BuildId: ")) return true;
  // With a mangled id, the file at the path could be another build's.
  const std::string_view text = scanner.rest.substr(0, scanner.rest.find(')'));
  frame.module.build_id = symbols::parse_build_id(text).value_or("");
  return !frame.module.build_id.empty() && scanner.skip(text) && scanner.skip(")");
}

std::optional<RawFrame> parse_raw_frame(std::string_view line) {
  RawFrame frame;
  std::size_t plus = line.find("+0x");
  for (; plus != nowhere; plus = line.find("+0x", plus + 1)) {
    if (Scanner probe{line.substr(plus + 1)}; probe.hex() && probe.skip(")")) break;
  }
  if (plus == nowhere) return std::nullopt;
  Scanner end{line.substr(plus + 1)};
  if (!read_offset_and_id(end, frame)) return std::nullopt;
  frame.tail = end.rest;

  const std::string_view front = line.substr(0, plus);
  const std::optional<Scanner> numbered = after_frame_number(front);
  frame.is_summary = !numbered;
  if (frame.is_summary && front.find("SUMMARY: ") == nowhere) return std::nullopt;
  const std::string_view middle = numbered ? numbered->rest : front;
  const std::size_t opening = opening_in(middle);
  if (opening == nowhere || opening + 1 == middle.size()) return std::nullopt;

  const std::size_t start = plus - middle.size() + opening;
  frame.module.path = middle.substr(opening + 1);
  frame.reference = end.taken_from(line).substr(start);
  frame.head = line.substr(0, frame.is_summary ? start : plus - middle.size());
  if (frame.head.ends_with("  ")) frame.head.remove_suffix(1);  // The sanitizers' gap where a name would be.
  if (const std::string_view name = trimmed(middle.substr(0, opening)); numbered && !name.empty()) {
    // ThreadSanitizer writes the module after every frame, and `<null>` for what it does not know.
    if (!name.starts_with("in ") && !name.ends_with("<null>")) return std::nullopt;
    if (name != "<null> <null>") frame.has_name = Lookups::HasName::yes;
  }
  return frame;
}

std::string place_text(const symbols::Location& location) {
  std::string text = report::printable(location.file);
  if (location.line != 0) text += fmt::format(":{}", location.line);
  if (location.line != 0 && location.column != 0) text += fmt::format(":{}", location.column);
  return text;
}

/// Each inlined call gets a line like the frame's own, with the same number.
void write_raw_frame(std::string& out, const RawFrame& frame, const symbols::InlineChain& chain, const Line& line) {
  for (const symbols::Location& location : chain) {
    const std::string name = location.function.empty() ? "??" : report::printable(location.function);
    const std::string place = location.file.empty() ? std::string(frame.reference) : place_text(location);
    if (frame.is_summary) {
      const std::string in_name = frame.tail.starts_with(" in ") ? "" : " in " + name;
      out += fmt::format("{}{}{}{}{}", frame.head, place, in_name, frame.tail, line.ending);
      return;
    }
    out += fmt::format("{}in {} {}{}{}{}", frame.head, name, place, location.inlined ? " (inlined)" : "", frame.tail,
                       location.inlined ? line.break_like_it() : line.ending);
  }
}

}  // namespace

std::string rewrite_raw_traces(std::string_view text, Lookups& lookups) {
  if (text.find("+0x") == nowhere) return std::string(text);
  const std::vector<Line> lines = lines_of(text);
  std::map<std::size_t, std::pair<RawFrame, Lookups::Ticket>> frames;  // By line.
  for (std::size_t number = 0; number < lines.size(); ++number) {
    if (const std::optional<RawFrame> frame = parse_raw_frame(lines[number].text)) {
      frames.try_emplace(number, *frame, lookups.ask(frame->module, frame->offset, frame->has_name));
    }
  }
  lookups.resolve();

  std::string out;
  for (std::size_t number = 0; number < lines.size(); ++number) {
    const auto found = frames.find(number);
    if (found != frames.end() && improves(lookups[found->second.second], found->second.first.has_name)) {
      write_raw_frame(out, found->second.first, lookups[found->second.second], lines[number]);
    } else {
      out.append(lines[number].text).append(lines[number].ending);
    }
  }
  return out;
}

}  // namespace bt::symbolize
