// Demangled names, cut down for reading and for comparing.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

namespace bt::report {

/// The name without its return type, parameters and the compiler's decorations. Template arguments stay if they are
/// short: `void ns::Pool<int>::grow<std::pair<A, B> >(int) [clone .isra.0]` gives `ns::Pool<int>::grow<...>`.
std::string short_name(std::string_view function);

/// Like `short_name`, but with no template arguments and no generated numbering, so that it outlives a rebuild.
/// Ids are made from these: a change here changes them.
std::string bare_name(std::string_view function);

/// A short or bare name without its scope and template arguments: `ns::Pool<int>::grow<...>` gives `grow`.
std::string_view own_name(std::string_view name);

/// What the source calls a function, and the scope around it, each without template arguments.
struct SourceName {
  std::string_view scope;
  std::string_view own;  ///< Such as `grow`, `~Pool` or `operator<<`.
};

/// Of a whole demangled name, into which the result points.
SourceName source_name(std::string_view function);

/// Whether `word` stands in `text`, and not as part of a longer identifier.
bool has_word(std::string_view text, std::string_view word);

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

}  // namespace bt::report
