#include <ostream>
#include <string>
#include <string_view>

#include "viewers/html/page_data.hpp"
#include "viewers/page_files.hpp"
#include "viewers/viewers.hpp"

namespace bt::viewers {
namespace {

/// Only a `<` can end a script element or change how it is read, and JSON has that character only in strings.
std::string safe_in_script(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  for (const char& letter : text) safe += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  return safe;
}

}  // namespace

void write_html(std::ostream& out, const report::Report& report) {
  std::string_view markup = page_markup;
  const auto write_up_to = [&](std::string_view slot) {
    const std::size_t place = markup.find(slot);
    out << markup.substr(0, place);
    markup.remove_prefix(place + slot.size());
  };
  write_up_to("{{style}}");
  for (const std::string_view style : page_styles) out << style;
  write_up_to("{{data}}");
  out << safe_in_script(html::page_data(report));
  write_up_to("{{script}}");
  for (const std::string_view script : page_scripts) out << script;
  out << markup;
}

}  // namespace bt::viewers
