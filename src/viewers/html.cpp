#include <ostream>

#include "viewers/page_data.hpp"
#include "viewers/page_files.hpp"
#include "viewers/viewers.hpp"

namespace bt::viewers {
namespace {

/// Only a `<` can end a script element or change how it is read, and JSON has that character only in strings.
std::string safe_in_script(std::string_view json) {
  std::string safe;
  safe.reserve(json.size());
  for (const char& letter : json) safe += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  return safe;
}

}  // namespace

void write_html(std::ostream& out, const report::Report& report) {
  std::string_view markup = page_markup;
  const auto fill = [&](std::string_view slot, std::string_view content) {
    const std::size_t place = markup.find(slot);
    out << markup.substr(0, place) << content;
    markup.remove_prefix(place + slot.size());
  };
  fill("{{style}}", page_style);
  fill("{{data}}", safe_in_script(page_data(report)));
  fill("{{script}}", page_script);
  out << markup;
}

}  // namespace bt::viewers
