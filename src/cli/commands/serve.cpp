// backtrack symbols serve: answers for a store over HTTP.
#include <charconv>

#include "cli/commands/commands.hpp"
#include "cli/network.hpp"
#include "cli/symbols/sources.hpp"

namespace bt::cli {
namespace {

std::optional<std::size_t> cache_bytes_of(const Invocation& invocation) {
  const std::optional<std::string> text = invocation.value("--cache-mib");
  if (!text) return std::nullopt;
  std::uint32_t mebibytes = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), mebibytes);
  if (error != std::errc() || *end != '\0') throw UsageError("--cache-mib takes a number, not '" + *text + "'");
  return std::size_t{mebibytes} << 20;
}

int execute_serve(const Invocation& invocation) {
  try {
    network().serve({.listen = invocation.value("--listen").value_or("127.0.0.1:3021"),
                     .store = store_location(invocation.settings),
                     .files = invocation.value("--files"),
                     .token_file = invocation.value("--token-file"),
                     .cache_bytes = cache_bytes_of(invocation)});
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  return status::clean;
}

}  // namespace

Command serve_command() {
  return {.name = "serve",
          .summary = "Take uploads of debug files, and name other machines' traces, over HTTP",
          .options = {options::Id::store},
          .flags = {{"--listen", "HOST:PORT", "Where to listen (127.0.0.1:3021). Port 0 is any that is free"},
                    {"--files", "DIR", "Where uploads are kept (files/ in the store, if that is a directory)"},
                    {"--token-file", "FILE", "Holds the token that uploads need. Without it, they are off"},
                    {"--cache-mib", "N", "Memory for what was read from Redis (64)"}},
          .execute = execute_serve};
}

}  // namespace bt::cli
