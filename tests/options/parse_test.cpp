#include "options/parse.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <string>

#include "support/property.hpp"

namespace bt::options {
namespace {

/// Each setting as `name[text]number`, then the error if there is one.
std::string parsed(std::string text) {
  Parser parser({text.data(), text.size() + 1});
  std::string result;
  while (const std::optional<Setting> setting = parser.next()) {
    result.append(setting->option->name).append("[").append(setting->text).append("]");
    result.append(std::to_string(setting->number)).append(" ");
  }
  return parser.error() ? result.append(parser.error()->message()) : result;
}

}  // namespace

TEST_CASE("a value follows a blank or an equals sign") {
  CHECK(parsed("--depth 32 --depth=8 --strict") == "--depth[32]32 --depth[8]8 --strict[]1 ");
  CHECK(parsed("--json=a=b --skip --full") == "--json[a=b]0 --skip[--full]0 ");
}

TEST_CASE("any blanks separate words") {
  CHECK(parsed("").empty());
  CHECK(parsed(" \t\r\n").empty());
  CHECK(parsed("\t--full\r\n\r\n--strict ") == "--full[]1 --strict[]1 ");
}

TEST_CASE("quotes and backslashes work as in a shell, with no expansion") {
  CHECK(parsed(R"(--json 'a b\"$x')") == R"(--json[a b\"$x]0 )");
  CHECK(parsed(R"(--json "a 'b' \"\\\$\n")") == R"(--json[a 'b' "\$\n]0 )");
  CHECK(parsed(R"(--json a\ b'c'"d"\'~*)") == "--json[a bcd'~*]0 ");
}

TEST_CASE("sizes take a unit") {
  CHECK(parsed("--quarantine 0 --quarantine 3k") == "--quarantine[0]0 --quarantine[3k]3072 ");
  CHECK(parsed("--quarantine 2M --quarantine 1G") == "--quarantine[2M]2097152 --quarantine[1G]1073741824 ");
}

TEST_CASE("an error names its cause, and ends the parse") {
  CHECK(parsed("--full --dept 3 --strict") == "--full[]1 unknown option '--dept'");
  CHECK(parsed("--full=1") == "--full takes no value");
  CHECK(parsed("--json") == "--json needs a FILE");
  CHECK(parsed("--json= --full") == "--json needs a FILE");
  CHECK(parsed("--json 'a") == "a ' is not closed");
  CHECK(parsed("--\x1b[2J") == "unknown option '--?[2J'");
  for (const std::string value : {"0", "257", "-1", "1K", "3x", "99999999999999999999"}) {
    CHECK(parsed("--depth " + value) == "--depth takes a number from 1 to 256, not '" + value + "'");
  }
  for (const std::string value : {"K", "1KB", "1T", "65G", "18014398509481984K"}) {
    CHECK(parsed("--quarantine " + value).starts_with("--quarantine takes a size"));
  }
}

TEST_CASE("every option has a name and id of its own, and a default that it accepts") {
  for (const Option& entry : table) {
    INFO(std::string(entry.name));
    CHECK(&option(entry.id) == &entry);
    CHECK(std::ranges::count(table, entry.name, &Option::name) == 1);
    Setting setting{.option = &entry, .text = entry.fallback};
    if (!entry.fallback.empty()) CHECK_FALSE(interpret(setting).has_value());
  }
  CHECK(fallback(Id::depth).number == 16);
}

TEST_CASE("any text comes back from its escaped form") {
  test::check_property([] {
    const std::string text = "x" + *rc::gen::string<std::string>();
    std::string escaped;
    for (const char c : text) escaped += {'\\', c};
    RC_ASSERT(parsed("--only " + escaped + " --full") == "--only[" + text + "]0 --full[]1 ");
  });
}

}  // namespace bt::options
