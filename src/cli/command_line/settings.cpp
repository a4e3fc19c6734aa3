#include "cli/command_line/settings.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "cli/command_line/failure.hpp"
#include "options/parse.hpp"

namespace bt::cli {
namespace {

std::string single_quoted(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string_view(R"('\'')") : std::string_view(&c, 1);
  return word + "'";
}

bool is_path(const options::Option& option, std::string_view text) {
  if (option.id == options::Id::store && text.find("://") != std::string_view::npos) return false;
  return (option.kind == options::Kind::input || option.kind == options::Kind::output) && text != "-";
}

}  // namespace

Settings Settings::from_environment() {
  const char* variable = std::getenv(std::string(options::options_variable).c_str());
  std::string text = variable != nullptr ? variable : "";
  options::Parser parser({text.data(), text.size() + 1});
  Settings settings;
  while (const std::optional<options::Setting> setting = parser.next())
    settings.add(setting->option->id, setting->text);
  if (parser.error()) throw UsageError(fmt::format("{}: {}", options::options_variable, parser.error()->message()));
  return settings;
}

void Settings::add(options::Id id, std::string_view text) {
  options::Setting setting{.option = &options::option(id), .text = text};
  if (const std::optional<options::Error> error = options::interpret(setting)) {
    throw UsageError(std::string(error->message()));
  }
  if (!setting.option->repeatable) std::erase_if(given_, [&](const Given& given) { return given.id == id; });
  given_.push_back({id, std::string(text), setting.number});
}

void Settings::add(const Settings& later) {
  for (const Given& given : later.given_) add(given.id, given.text);
}

std::vector<std::string> Settings::texts(options::Id id) const {
  std::vector<std::string> texts;
  for (const Given& given : given_) {
    if (given.id == id) texts.push_back(given.text);
  }
  return texts;
}

std::optional<std::string> Settings::text(options::Id id) const {
  const std::vector<std::string> all = texts(id);
  return all.empty() ? std::nullopt : std::optional(all.back());
}

std::uint64_t Settings::number(options::Id id) const {
  std::uint64_t number = options::fallback(id).number;
  for (const Given& given : given_) {
    if (given.id == id) number = given.number;
  }
  return number;
}

Settings Settings::relative_to(const std::string& directory) const {
  Settings settings = *this;
  for (Given& given : settings.given_) {
    if (is_path(options::option(given.id), given.text)) given.text = std::filesystem::path(directory) / given.text;
  }
  return settings;
}

std::string Settings::quoted() const {
  std::string words;
  for (const Given& given : given_) {
    const options::Option& option = options::option(given.id);
    if (!words.empty()) words += ' ';
    words += option.name;
    if (option.kind == options::Kind::flag) continue;
    words += '=' + single_quoted(given.text);
  }
  return words;
}

}  // namespace bt::cli
