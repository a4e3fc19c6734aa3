// How a command describes itself. To add one, write its file in commands/, and list it in commands.hpp there.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command_line/failure.hpp"
#include "cli/command_line/settings.hpp"
#include "options/table.hpp"

namespace bt::cli {

/// An option that only one command has, and that BACKTRACK_OPTIONS cannot hold.
struct Flag {
  std::string names;       ///< Such as "-o,--output". Its values are found under the last name.
  std::string value_name;  ///< Empty if it takes no value.
  std::string help;        ///< Empty to keep it out of the help.
};

/// A command line, parsed.
struct Invocation {
  Settings settings;
  std::map<std::string, std::vector<std::string>, std::less<>> flags;  ///< Those given, with a value for each use.
  std::vector<std::string> operands;

  bool has(std::string_view flag) const { return flags.contains(flag); }
  /// The last value given.
  std::optional<std::string> value(std::string_view flag) const {
    const auto found = flags.find(flag);
    return found != flags.end() ? std::optional(found->second.back()) : std::nullopt;
  }
};

struct Command {
  std::string name;
  std::string summary;
  std::string operands;  ///< As the usage line shows them. The command counts them itself; empty if it takes none.
  std::vector<options::Scope> scopes;  ///< It takes every option of the table that has one of these scopes,
  std::vector<options::Id> options;    ///< and these.
  std::vector<Flag> flags;
  /// The first operand ends our options, and every failure has status 125, as with `env`.
  bool wraps_program = false;
  /// Long options may be written `-name` too, as Apple's tools have them.
  bool takes_one_dash = false;

  /// Returns the exit status. It may throw UsageError or any other exception, whose message is shown as one line.
  int (*execute)(const Invocation&) = nullptr;
  /// In place of `execute`: the next word chooses one of these.
  std::vector<Command> subcommands;
};

}  // namespace bt::cli
