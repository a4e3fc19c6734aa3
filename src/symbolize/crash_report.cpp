#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>

#include "report/printable.hpp"
#include "symbolize/formats.hpp"
#include "symbolize/sampled_frame.hpp"
#include "symbolize/scanner.hpp"
#include "symbols/build.hpp"

namespace bt::symbolize {
namespace {

/// `0xLOW - 0xHIGH [+]NAME [ARCH] [(VERSION)] <UUID> PATH`
struct CrashImage {
  symbols::Range range;
  symbols::Module module;  ///< Its id is empty if the report has none, or has zeros.
};

/// `N IMAGE 0xPC REST`, one address of a bare list, or a sampler's frame.
struct CrashFrame {
  std::size_t line = 0;
  std::string head;  ///< Up to REST.
  std::uint64_t pc = 0;
  bool is_return_address = true;
  Lookups::HasName has_name = Lookups::HasName::no;
  bool from_list = false;
  std::uint64_t offset = 0;
  std::optional<Lookups::Ticket> ticket;
  std::optional<SampledFrame> sampled;
};

std::optional<CrashImage> parse_crash_image(std::string_view line) {
  Scanner scanner{line};
  scanner.skip_margin();
  const std::optional<std::uint64_t> low = scanner.hex();
  scanner.skip_any(blanks);
  if (!low || !scanner.skip("-")) return std::nullopt;
  scanner.skip_any(blanks);
  // spindump does not always know where an image ends.
  const std::optional<std::uint64_t> last = scanner.skip("???") ? symbols::no_address - 1 : scanner.hex();
  const std::size_t open = scanner.rest.rfind('<');
  const std::size_t close = scanner.rest.find('>', open);
  if (!last || close == std::string_view::npos) return std::nullopt;

  std::string uuid = symbols::parse_build_id(scanner.rest.substr(open + 1, close - open - 1)).value_or("");
  if (uuid.find_first_not_of('0') == std::string::npos) uuid.clear();
  std::string_view path = trimmed(scanner.rest.substr(close + 1));
  if (path.empty()) path = trimmed(scanner.rest.substr(0, open));
  return CrashImage{{*low, *last + 1}, apple_module(std::string(path), std::move(uuid))};
}

/// Nothing for a frame that has its line already.
std::optional<CrashFrame> parse_crash_frame(std::string_view line) {
  Scanner scanner{line};
  scanner.skip_margin();
  const std::optional<std::uint64_t> number = scanner.decimal();
  if (!number || !scanner.skip_any(blanks)) return std::nullopt;

  const std::size_t plus = scanner.rest.rfind(" + ");
  if (plus == std::string_view::npos) return std::nullopt;
  Scanner distance{trimmed(scanner.rest.substr(plus + 3))};
  if (!distance.decimal() || !distance.rest.empty()) return std::nullopt;

  // The image's name may hold spaces, and even something like an address, but never a long one.
  const std::string_view from_name = scanner.rest.substr(0, plus);
  for (std::size_t at = from_name.find("0x", 1); at != std::string_view::npos; at = from_name.find("0x", at + 1)) {
    scanner.rest = from_name.substr(at);
    const std::optional<std::uint64_t> pc = scanner.hex();
    const bool is_long = from_name.size() - at - scanner.rest.size() >= 8;
    if (blanks.find(from_name[at - 1]) == std::string_view::npos || !pc || !scanner.skip_any(blanks)) continue;
    if (!is_long && scanner.rest.find(" 0x") != std::string_view::npos) continue;

    const std::string_view symbol = scanner.rest;
    const bool is_raw = symbol.starts_with("0x") || symbol == "???" || symbol == trimmed(from_name.substr(0, at));
    return CrashFrame{.head = std::string(line.begin(), symbol.begin()),
                      .pc = *pc,
                      .is_return_address = *number != 0,
                      .has_name = is_raw ? Lookups::HasName::no : Lookups::HasName::yes};
  }
  return std::nullopt;
}

/// `(0x1 0x2 …)`
std::vector<std::uint64_t> parse_address_list(std::string_view line) {
  Scanner scanner{trimmed(line)};
  scanner.skip_margin();
  std::vector<std::uint64_t> addresses;
  if (!scanner.skip("(")) return addresses;
  for (; const std::optional<std::uint64_t> address = scanner.hex(); scanner.skip_any(blanks)) {
    addresses.push_back(*address);
  }
  return scanner.rest == ")" ? addresses : std::vector<std::uint64_t>();
}

bool is_heading(std::string_view line, std::string_view heading) {
  Scanner scanner{line};
  scanner.skip_margin();
  return scanner.skip(heading);
}

bool opens_exception_backtrace(std::string_view line) {
  return is_heading(line, "Last Exception Backtrace") || is_heading(line, "Application Specific Backtrace");
}

/// Finds the frames of each report in a text, and asks for them once its images are known.
class CrashReader {
 public:
  explicit CrashReader(Lookups& lookups) : lookups_(lookups) {}

  std::vector<CrashFrame> read(std::span<const Line> lines) {
    for (std::size_t number = 0; number < lines.size(); ++number) read_line(lines[number].text, number);
    end_report();
    return std::move(frames_);
  }

 private:
  void read_line(std::string_view line, std::size_t number) {
    if (std::optional<CrashImage> image = parse_crash_image(line)) {
      lookups_.note_report();
      images_.push_back({image->range, std::move(image->module)});
    } else if (is_heading(line, "Incident Identifier:") || is_heading(line, "Process:")) {
      end_report();  // One that lost its images must not borrow those of the next.
    } else if (opens_exception_backtrace(line) || is_heading(line, "Thread ")) {
      in_exception_ = opens_exception_backtrace(line);
    } else if (std::optional<CrashFrame> frame = parse_crash_frame(line)) {
      frame->line = number;
      frame->is_return_address |= in_exception_;
      add(std::move(*frame));
    } else if (const std::optional<SampledFrame> sampled = parse_sampled_frame(line)) {
      add_sampled(*sampled, number);
    } else if (in_exception_) {
      for (const std::uint64_t pc : parse_address_list(line)) add({.line = number, .pc = pc, .from_list = true});
    }
  }

  /// Only the next line tells whether a frame has a callee, and so is a return address.
  void add_sampled(const SampledFrame& sampled, std::size_t number) {
    if (CrashFrame* above = frames_.empty() ? nullptr : &frames_.back(); above && above->sampled) {
      above->is_return_address |= above->line + 1 == number && above->sampled->depth < sampled.depth;
    }
    if (sampled.has_line) return lookups_.note_report();
    add({.line = number,
         .pc = sampled.pc,
         .is_return_address = false,
         .has_name = sampled.has_name ? Lookups::HasName::yes : Lookups::HasName::no,
         .sampled = sampled});
  }

  void add(CrashFrame frame) {
    lookups_.note_report();
    if (!images_.empty()) end_report();
    frames_.push_back(std::move(frame));
  }

  void end_report() {
    const symbols::RangeMap<symbols::Module> images(std::exchange(images_, {}));
    for (CrashFrame& frame : std::span(frames_).subspan(std::exchange(asked_, frames_.size()))) {
      const auto* image = images.last_started(frame.pc);
      if (image && !image->range.contains(frame.pc)) image = nullptr;
      if (image) frame.offset = frame.pc - image->range.low;
      if (frame.from_list) {
        const std::string_view name = image ? file_name(image->value.path) : "???";
        frame.head = fmt::format("{:<30}\t{:#018x} ", name, frame.pc);
      }
      if (image && !image->value.build_id.empty()) {
        frame.ticket = lookups_.ask_apple(image->value, frame.offset, frame.is_return_address, frame.has_name);
      } else if (frame.has_name == Lookups::HasName::no && images.entries().empty()) {
        lookups_.warn("a crash report has no list of Binary Images, so its frames cannot be named");
      } else if (frame.has_name == Lookups::HasName::no && image) {
        lookups_.warn(fmt::format("no symbols for {}: the report gives no UUID", file_name(image->value.path)));
      }
    }
  }

  Lookups& lookups_;
  std::vector<CrashFrame> frames_;
  std::size_t asked_ = 0;
  std::vector<symbols::RangeMap<symbols::Module>::Entry> images_;
  bool in_exception_ = false;
};

/// `SYMBOL + DECIMAL (FILE:LINE)`, after a line for each inlined call.
std::string crash_frame_text(std::string_view head, const CrashFrame& frame, const symbols::InlineChain& chain,
                             std::string_view line_break) {
  std::string text;
  for (const symbols::Location& location : chain) {
    text += fmt::format("{}{} + {}", head, report::printable(location.function), frame.offset - chain.back().start);
    if (!location.file.empty()) {
      text += fmt::format(" ({}:{})", report::printable(file_name(location.file)), location.line);
    }
    if (location.inlined) text += fmt::format(" [inlined]{}", line_break);
  }
  return text;
}

/// A line has one frame, unless it is a bare list, which becomes a line for each address.
std::string crash_line_text(const Line& line, std::span<const CrashFrame> frames, const Lookups& lookups) {
  const auto is_named = [&](const CrashFrame& frame) {
    return frame.ticket && improves(lookups[*frame.ticket], frame.has_name);
  };
  if (std::ranges::none_of(frames, is_named)) return std::string(line.text);
  if (const CrashFrame& frame = frames.front(); frame.sampled) {
    const symbols::Location& function = lookups[*frame.ticket].back();
    return frame.sampled->named(function, frame.offset - function.start);
  }

  Scanner margin{line.text};
  margin.skip_margin();
  std::string text;
  for (std::size_t number = 0; number < frames.size(); ++number) {
    const CrashFrame& frame = frames[number];
    const std::string head =
        frame.from_list ? fmt::format("{}{:<3} {}", margin.taken_from(line.text), number, frame.head) : frame.head;
    if (number > 0) text += line.break_like_it();
    text += is_named(frame) ? crash_frame_text(head, frame, lookups[*frame.ticket], line.break_like_it())
                            : fmt::format("{}{:#x} + {}", head, frame.pc - frame.offset, frame.offset);
  }
  return text;
}

}  // namespace

bool needs_binary_images(std::string_view line) {
  return opens_exception_backtrace(line) || parse_crash_frame(line) || parse_sampled_frame(line) ||
         parse_crash_image(line);
}

std::string rewrite_crash_reports(std::string_view text, Lookups& lookups) {
  const std::vector<Line> lines = lines_of(text);
  const std::vector<CrashFrame> frames = CrashReader(lookups).read(lines);
  lookups.resolve();

  std::string out;
  for (std::size_t number = 0; number < lines.size(); ++number) {
    const auto first = std::ranges::lower_bound(frames, number, {}, &CrashFrame::line);
    const auto last = std::ranges::upper_bound(frames, number, {}, &CrashFrame::line);
    out.append(crash_line_text(lines[number], {first, last}, lookups)).append(lines[number].ending);
  }
  return out;
}

}  // namespace bt::symbolize
