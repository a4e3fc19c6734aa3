// The only file that includes CLI11, which is slow to compile.
//
// CLI11 reads each command's options and lays out its help. Commands and operands are picked out here: it would take a
// word of the checked program's arguments for a subcommand, and split an operand in brackets into a list.
#include "cli/command_line/dispatch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/io/output.hpp"

namespace bt::cli {
namespace {

using Words = std::vector<std::string>;

bool looks_like_option(const std::string& word) { return word.size() > 1 && word[0] == '-'; }

bool takes_value(std::string_view name) {
  const auto* option = std::ranges::find(options::table, name, &options::Option::name);
  return option != options::table.end() && option->kind != options::Kind::flag;
}

bool takes(const Command& command, const options::Option& option) {
  return std::ranges::count(command.scopes, option.scope) + std::ranges::count(command.options, option.id) > 0;
}

/// The first word that is neither an option nor the value of one in the table.
Words::iterator skip_options(Words& words) {
  auto word = words.begin();
  for (; word != words.end() && looks_like_option(*word) && *word != "--"; ++word) {
    if (takes_value(*word) && word + 1 != words.end()) ++word;
  }
  return word;
}

class HelpLayout : public CLI::Formatter {
 public:
  explicit HelpLayout(std::string usage) : usage_(std::move(usage)) { column_width(34); }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\nUsage: " + usage_ + '\n';
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_option_text().empty() ? "" : ' ' + option->get_option_text();
  }

 private:
  std::string usage_;
};

CLI::Option* declare(CLI::App& app, const std::string& names, const std::string& value_name, const std::string& help) {
  if (value_name.empty()) return app.add_flag(names, help)->disable_flag_override();
  return app.add_option(names, CLI::callback_t(), help)->option_text(value_name)->take_all();
}

void declare_options(CLI::App& app, const Command& command) {
  for (const Flag& flag : command.flags) {
    declare(app, flag.names, flag.value_name, flag.help)->group(flag.help.empty() ? "" : "Options");
  }
  for (const options::Option& option : options::table) {
    if (!takes(command, option)) continue;
    std::string help(option.help);
    if (!option.fallback.empty()) help += fmt::format(" (default: {})", option.fallback);
    if (option.repeatable) help += " (repeatable)";
    declare(app, std::string(option.name), std::string(option.value_name), help)
        ->group(option.scope == options::Scope::runtime ? "Runtime options" : "Report options");
  }
}

/// `path` is the words that named the command.
void describe(CLI::App& app, const Command& command, const std::string& path) {
  app.description(command.summary);
  app.set_help_flag("-h,--help", "Show this help");
  app.formatter(std::make_shared<HelpLayout>(
      command.subcommands.empty() ? fmt::format("{} [OPTIONS] {}", path, command.operands) : path + " COMMAND ..."));
  for (const Command& subcommand : command.subcommands) {
    app.add_subcommand(subcommand.name, subcommand.summary)->group("Commands");
  }
  if (!command.subcommands.empty()) app.footer(fmt::format("`{} COMMAND --help` lists a command's options.", path));
  declare_options(app, command);
  app.allow_extras();
}

/// CLI11 would give `--json=` the next word for its value, and that may be a file that must not be overwritten.
void split_empty_values(Words& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (!word->ends_with('=') || !takes_value(word->substr(0, word->size() - 1))) continue;
    word->pop_back();
    word = words.emplace(word + 1);
  }
}

void add_second_dashes(const CLI::App& app, Words& words) {
  for (std::string& word : words) {
    if (word.size() > 2 && word[0] == '-' && app.get_option_no_throw('-' + word) != nullptr) word.insert(0, 1, '-');
  }
}

/// What CLI11 left over, which includes the options that it did not know.
Words take_operands(const Command& command, const Words& extras) {
  Words operands;
  bool options_ended = false;
  for (const std::string& word : extras) {
    if (options_ended || !looks_like_option(word)) {
      operands.push_back(word);
    } else if (word == "--") {
      options_ended = true;
    } else {
      throw UsageError(fmt::format("unknown option '{}'", word.substr(0, word.find('='))));
    }
  }
  if (command.operands.empty() && !operands.empty()) {
    throw UsageError(fmt::format("unknown {} '{}'", command.subcommands.empty() ? "argument" : "command", operands[0]));
  }
  return operands;
}

Invocation parse(CLI::App& app, const Command& command, Words words) {
  const Words program(command.wraps_program ? skip_options(words) : words.end(), words.end());
  words.resize(words.size() - program.size());
  if (command.takes_one_dash) add_second_dashes(app, words);
  split_empty_values(words);
  std::ranges::reverse(words);
  app.parse(words);

  Invocation invocation{.operands = take_operands(command, app.remaining())};
  const bool marked = !program.empty() && program.front() == "--";
  invocation.operands.insert(invocation.operands.end(), program.begin() + (marked ? 1 : 0), program.end());
  for (const Flag& flag : command.flags) {
    const std::string name = flag.names.substr(flag.names.rfind(',') + 1);
    if (app.count(name) > 0) invocation.flags[name] = app.get_option(name)->results();
  }
  for (const options::Option& option : options::table) {
    if (!takes(command, option)) continue;
    for (const std::string& text : app.get_option(std::string(option.name))->results()) {
      invocation.settings.add(option.id, text);
    }
  }
  return invocation;
}

int execute(const Command& command, const std::string& path, Words words) {
  const auto wrong_usage = [&](const std::exception& error) {
    show_error(fmt::format("{} (see `{} --help`)", error.what(), path));
    return command.wraps_program ? status::run_failed : status::wrong_usage;
  };
  CLI::App app;
  try {
    describe(app, command, path);
    return command.execute(parse(app, command, std::move(words)));
  } catch (const CLI::CallForHelp&) {
    Output::standard(STDOUT_FILENO).write(app.help());
    return status::clean;
  } catch (const CLI::ParseError& error) {
    return wrong_usage(error);
  } catch (const UsageError& error) {
    return wrong_usage(error);
  } catch (const std::exception& error) {
    show_error(error.what());
    return command.wraps_program ? status::run_failed : status::failed;
  }
}

}  // namespace

int dispatch(const Command& root, Words words) {
  const Command* command = &root;
  std::string path = root.name;
  // Options may stand before a command's name, where ctest puts them.
  for (auto name = skip_options(words); name != words.end(); name = skip_options(words)) {
    const auto chosen = std::ranges::find(command->subcommands, *name, &Command::name);
    if (chosen == command->subcommands.end()) break;
    command = &*chosen;
    path += ' ' + *name;
    words.erase(name);
  }
  if (command->execute != nullptr) return execute(*command, path, std::move(words));

  Command group = *command;
  group.execute = [](const Invocation&) -> int { throw UsageError("a command is missing"); };
  return execute(group, path, std::move(words));
}

}  // namespace bt::cli
