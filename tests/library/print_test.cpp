#include <doctest/doctest.h>

#include <backtrack/resolve.hpp>

namespace bt::test {
namespace {

std::vector<backtrack::Location> example_locations() {
  return {
      {.function = "raise", .module = "/lib/libc.so.6", .offset = 0x10},
      {.function = "shop::pay(int, char const*)",
       .file = "/src/shop.cpp",
       .line = 7,
       .column = 3,
       .inlined = true,
       .module = "/app"},
      {.function = "odd\x1bname", .module = "/app", .offset = 0x20},
      {.module = "/app", .offset = 0x30},
      {.address = 0xdead},
      {.function = "main", .file = "/src/main.cpp", .line = 2, .module = "/app", .offset = 0x40},
      {.function = "__libc_start_main", .module = "/lib/libc.so.6", .offset = 0x50},
  };
}

}  // namespace

TEST_CASE("the brief style folds the standard library, and pads each line") {
  CHECK(backtrack::to_string(example_locations(), "\t") ==
        "\t... 1 frame in raise\n"
        "\t#1 shop::pay at shop.cpp:7\n"
        "\t#2 odd\\x1bname in app+0x20\n"
        "\t#3 (no name) in app+0x30\n"
        "\t#4 (unknown) 0xdead\n"
        "\t#5 main at main.cpp:2\n");
}

TEST_CASE("the full style leaves nothing out") {
  CHECK(backtrack::to_string(example_locations(), "", backtrack::Style::full) ==
        "#0 raise in /lib/libc.so.6+0x10\n"
        "#1 shop::pay(int, char const*) at /src/shop.cpp:7:3 (inlined)\n"
        "#2 odd\\x1bname in /app+0x20\n"
        "#3 (no name) in /app+0x30\n"
        "#4 (unknown) 0xdead\n"
        "#5 main at /src/main.cpp:2 in /app+0x40\n"
        "#6 __libc_start_main in /lib/libc.so.6+0x50\n");
}

TEST_CASE("no locations are no text") { CHECK(backtrack::to_string(std::span<const backtrack::Location>()).empty()); }

}  // namespace bt::test
