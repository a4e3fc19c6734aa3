// The body is parsed to read it, but names are spliced into the text, so that its layout and numbers stay as they are.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "symbolize/formats.hpp"
#include "symbolize/scanner.hpp"
#include "symbols/build.hpp"

namespace bt::symbolize {
namespace {

using IpsJson = nlohmann::json;

/// An object that holds no other, and is an element of `frames` or `lastExceptionBacktrace`.
struct IpsFrame {
  std::string_view text;
  bool is_return_address = true;
  std::uint64_t offset = 0;
  Lookups::HasName has_name = Lookups::HasName::no;
  std::optional<Lookups::Ticket> ticket;
};

struct IpsBody {
  std::string_view text;  ///< Without what follows its last brace.
  std::vector<IpsFrame> frames;
};

/// The place of the quote that closes the string which opens at `at`.
std::size_t closing_quote(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1U : 0U;
  return at;
}

/// Follows the brackets from the brace that opens `text`. Nothing if they never close.
std::optional<IpsBody> outline_ips_body(std::string_view text) {
  struct Bracket {
    std::size_t at;
    std::string_view key;
    std::size_t children = 0;
  };
  constexpr std::size_t deepest = 200;
  std::vector<Bracket> open;
  std::vector<IpsFrame> frames;
  std::string_view last_string;
  for (std::size_t at = 0; at < text.size() && open.size() < deepest; ++at) {
    if (text[at] == '"') {
      const std::size_t start = std::exchange(at, closing_quote(text, at)) + 1;
      last_string = text.substr(start, at - start);
    } else if (text[at] == '{' || text[at] == '[') {
      open.push_back({at, last_string});
    } else if (text[at] == '}' || text[at] == ']') {
      const Bracket closed = open.back();
      open.pop_back();
      if (open.empty()) return IpsBody{text.substr(0, at + 1), std::move(frames)};
      Bracket& list = open.back();
      const bool is_first = list.children++ == 0;
      if (text[at] == '}' && closed.children == 0 && (list.key == "frames" || list.key == "lastExceptionBacktrace")) {
        frames.push_back({text.substr(closed.at, at + 1 - closed.at), !is_first || list.key != "frames"});
      }
    }
  }
  return std::nullopt;
}

/// Null if it is missing, or if `object` is not one.
const IpsJson& member(const IpsJson& object, const char* key) {
  static const IpsJson null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

std::string string_member(const IpsJson& object, const char* key) {
  const IpsJson& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

void ask_for(IpsFrame& frame, const IpsJson& images, Lookups& lookups) {
  const IpsJson fields = IpsJson::parse(frame.text, nullptr, false);
  const IpsJson& index = member(fields, "imageIndex");
  const IpsJson& offset = member(fields, "imageOffset");
  if (!index.is_number_unsigned() || !offset.is_number_unsigned() || index.get<std::uint64_t>() >= images.size())
    return;
  if (fields.contains("sourceFile") || fields.contains("inline")) return;
  if (fields.contains("symbol")) frame.has_name = Lookups::HasName::yes;

  const IpsJson& image = images[index.get<std::size_t>()];
  std::string uuid = symbols::parse_build_id(string_member(image, "uuid")).value_or("");
  std::string path = string_member(image, "path");
  if (path.empty()) path = string_member(image, "name");
  if (uuid.find_first_not_of('0') == std::string::npos) {
    if (path.empty() || frame.has_name == Lookups::HasName::yes) return;  // Apple's stand-in for no image at all.
    lookups.warn(fmt::format("no symbols for {}: the report gives no UUID", file_name(path)));
    return;
  }
  frame.offset = offset.get<std::uint64_t>();
  frame.ticket = lookups.ask_apple(apple_module(path.empty() ? "???" : std::move(path), std::move(uuid)), frame.offset,
                                   frame.is_return_address, frame.has_name);
}

/// As Apple writes them: an object for each inlined call, and then the function's own.
std::string ips_frame_text(const IpsFrame& frame, const symbols::InlineChain& chain) {
  std::string text;
  for (const symbols::Location& location : chain) {
    IpsJson fields = IpsJson::parse(frame.text);
    fields["symbol"] = location.function;
    fields["symbolLocation"] = frame.offset - chain.back().start;
    if (!location.file.empty()) {
      fields["sourceFile"] = file_name(location.file);
      fields["sourceLine"] = location.line;
    }
    if (location.inlined) fields["inline"] = true;
    text += fields.dump(-1, ' ', false, IpsJson::error_handler_t::replace) + (location.inlined ? "," : "");
  }
  return text;
}

/// Rewrites the header or body that opens `text`, and returns what follows it.
std::string_view rewrite_ips_object(std::string& out, std::string_view text, Lookups& lookups) {
  std::optional<IpsBody> body = outline_ips_body(text);
  const IpsJson report = body ? IpsJson::parse(body->text, nullptr, false) : IpsJson();
  if (!report.is_object() || report.contains("usedImages")) lookups.note_report();
  if (!report.is_object()) {
    lookups.warn("an .ips report is cut short or is not valid JSON, so its frames cannot be named");
    out += text;  // Where it ends is unknown.
    return {};
  }
  if (const IpsJson& images = member(report, "usedImages"); images.is_array()) {
    for (IpsFrame& frame : body->frames) ask_for(frame, images, lookups);
  }
  lookups.resolve();

  const auto* copied = text.begin();
  for (const IpsFrame& frame : body->frames) {
    if (!frame.ticket || !improves(lookups[*frame.ticket], frame.has_name)) continue;
    out.append(copied, frame.text.begin()).append(ips_frame_text(frame, lookups[*frame.ticket]));
    copied = frame.text.end();
  }
  out.append(copied, body->text.end());
  return text.substr(body->text.size());
}

/// A report's header or body, whether or not it has a line to itself.
bool is_ips_start(std::string_view line) {
  return line.starts_with('{') && line.find("\"bug_type\"") != std::string_view::npos;
}

/// In Console's "Translated Report", the JSON comes under this heading, with its header or without.
bool is_full_report_heading(std::string_view line) { return trimmed(line) == "Full Report"; }

std::string_view without_margin(std::string_view line) {
  Scanner scanner{line};
  scanner.skip_margin();
  return scanner.rest;
}

}  // namespace

bool opens_ips_report(std::string_view line) {
  return is_ips_start(without_margin(line)) || is_full_report_heading(without_margin(line));
}

std::string rewrite_ips_reports(std::string_view text, Lookups& lookups) {
  std::string out;
  const auto copy_up_to = [&](std::string_view rest) {
    out += text.substr(0, text.size() - rest.size());
    text = rest;
  };
  const auto copy_any = [&](std::string_view letters) {
    Scanner scanner{text};
    scanner.skip_any(letters);
    copy_up_to(scanner.rest);
  };
  while (!text.empty()) {
    copy_up_to(without_margin(text));
    const Line line = first_line(text);
    if (!is_ips_start(line.text)) copy_up_to(text.substr(line.size()));
    if (!opens_ips_report(line.text)) continue;
    // The header, and then the body. Up to iOS 14, a report in text stands in place of that.
    for (int objects = 0; objects < 2; ++objects) {
      copy_any(objects == 0 ? " \t\r\n-" : " \t\r\n");
      if (text.starts_with('{')) text = rewrite_ips_object(out, text, lookups);
    }
  }
  return out;
}

}  // namespace bt::symbolize
