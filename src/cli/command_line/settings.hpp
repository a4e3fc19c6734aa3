#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "options/table.hpp"

namespace bt::cli {

/// The options of options::table that were given, each with a value that has been checked.
class Settings {
 public:
  /// What BACKTRACK_OPTIONS holds. Throws UsageError.
  static Settings from_environment();

  /// Throws UsageError if the option cannot have this value.
  void add(options::Id id, std::string_view text);
  /// Those of `later` override ours, or add to them if they are repeatable.
  void add(const Settings& later);

  bool has(options::Id id) const { return text(id).has_value(); }
  /// The last value given.
  std::optional<std::string> text(options::Id id) const;
  std::vector<std::string> texts(options::Id id) const;
  /// The last number or choice given, or else the default.
  std::uint64_t number(options::Id id) const;

  /// The same, with relative paths taken from `directory`.
  Settings relative_to(const std::string& directory) const;
  /// As BACKTRACK_OPTIONS.
  std::string quoted() const;

 private:
  struct Given {
    options::Id id;
    std::string text;
    std::uint64_t number;
  };

  std::vector<Given> given_;
};

}  // namespace bt::cli
