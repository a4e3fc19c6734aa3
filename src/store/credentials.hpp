#pragma once

#include <string>
#include <string_view>

namespace bt::store {

/// `text` without the user and password of any URL in it: what lies between a `://` and the last `@` of that word.
inline std::string without_credentials(std::string_view text) {
  std::string kept;
  for (std::size_t mark = 0; (mark = text.find("://")) != std::string_view::npos;) {
    kept += text.substr(0, mark + 3);
    text.remove_prefix(mark + 3);
    text.remove_prefix(text.substr(0, text.find(' ')).rfind('@') + 1);
  }
  return kept.append(text);
}

}  // namespace bt::store
