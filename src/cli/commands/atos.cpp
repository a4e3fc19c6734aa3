// backtrack atos: Apple's atos, for Linux.
#include <fmt/core.h>
#include <unistd.h>

#include <sstream>

#include "cli/commands/commands.hpp"
#include "cli/io/input.hpp"
#include "cli/io/output.hpp"
#include "cli/symbols/image_lookup.hpp"
#include "report/printable.hpp"
#include "symbolize/scanner.hpp"

namespace bt::cli {
namespace {

using symbols::Address;

/// Hex, with or without `0x`.
std::optional<Address> parse_hex_address(std::string_view word) {
  symbolize::Scanner scanner{word};
  if (!scanner.skip("0x")) scanner.skip("0X");
  const std::optional<Address> address = scanner.number("", 16);
  return scanner.rest.empty() ? address : std::nullopt;
}

std::optional<Address> hex_flag(const Invocation& invocation, std::string_view flag) {
  const std::optional<std::string> text = invocation.value(flag);
  const std::optional<Address> address = text ? parse_hex_address(*text) : std::nullopt;
  if (text && !address) throw UsageError(fmt::format("{} takes an address in hex, not '{}'", flag, *text));
  return address;
}

std::string image_to_read(const Invocation& invocation) {
  if (!invocation.has("-o")) throw UsageError("-o FILE is missing");
  if (invocation.has("-l") + invocation.has("-s") + invocation.has("--offset") > 1) {
    throw UsageError("only one of -l, -s and -offset can be given");
  }
  return *invocation.value("-o");
}

class Atos {
 public:
  explicit Atos(const Invocation& invocation)
      : image_(image_to_read(invocation), invocation.value("--arch"), symbols::LineRule::atos, invocation.settings),
        inlines_(invocation.has("--inlineFrames")),
        full_paths_(invocation.has("--fullPath")),
        slide_(hex_flag(invocation, "-s").value_or(0)) {
    const std::optional<Address> load = invocation.has("--offset") ? 0 : hex_flag(invocation, "-l");
    if (load) slide_ = *load - image_.build().extent.low;
  }

  /// A word that is no address of the image, or that has no name, is echoed.
  std::string answer(std::span<const std::string> words) {
    std::vector<Address> addresses;
    for (const std::string& word : words) {
      const std::optional<Address> address = parse_hex_address(word);
      addresses.push_back(address ? *address - slide_ : symbols::no_address);
    }
    const std::vector<symbols::InlineChain> chains = image_.find(addresses);
    std::string text;
    for (std::size_t index = 0; index < words.size(); ++index) {
      const symbols::InlineChain& chain = chains[index];
      if (chain.empty() || chain.back().function.empty()) {
        text += report::printable(words[index]) + '\n';
        continue;
      }
      const Address offset = addresses[index] - image_.build().origin() - chain.back().start;
      for (const symbols::Location& location : std::span(chain).last(inlines_ ? chain.size() : 1)) {
        text += report::printable(describe(location, offset)) + '\n';
      }
    }
    return text;
  }

 private:
  std::string describe(const symbols::Location& location, Address offset) const {
    const std::string name = fmt::format("{} (in {})", location.function, symbolize::file_name(image_.build().path));
    if (location.file.empty()) return fmt::format("{} + {}", name, offset);
    return fmt::format("{} ({}:{})", name, full_paths_ ? location.file : symbolize::file_name(location.file),
                       location.line);
  }

  ImageLookup image_;
  bool inlines_;
  bool full_paths_;
  Address slide_;  ///< Modulo 2^64: an image may be loaded below its own addresses.
};

int execute_atos(const Invocation& invocation) {
  Atos atos(invocation);
  const Output output = Output::standard(STDOUT_FILENO);
  if (!invocation.operands.empty()) output.write(atos.answer(invocation.operands));
  if (!invocation.operands.empty() && !invocation.has("-f")) return status::clean;

  read_lines(invocation.value("-f").value_or("-"), [&](std::span<const std::string> lines) {
    std::vector<std::string> words;
    for (const std::string& line : lines) {
      std::istringstream in(line);
      for (std::string word; in >> word;) words.push_back(word);
    }
    output.write(atos.answer(words));
  });
  return status::clean;
}

}  // namespace

Command atos_command() {
  return {.name = "atos",
          .summary = "Name addresses of a Mach-O file or dSYM, as Apple's atos does",
          .operands = "-o FILE [ADDRESS...]",
          .options = {options::Id::debug_dir, options::Id::store},
          .flags = {{"-o", "FILE", "The binary, or its .dSYM"},
                    {"--arch", "ARCH", "The architecture to take from a fat file, such as arm64"},
                    {"-l", "LOAD", "The address at which the image was loaded"},
                    {"-s", "SLIDE", "How far that is from the file's own addresses"},
                    {"--offset", "", "The addresses are offsets into the image"},
                    {"-i,--inlineFrames", "", "Show inlined calls too, innermost first"},
                    {"--fullPath", "", "Show files with their directories"},
                    {"-f", "FILE", "Read addresses from there"}},
          .takes_one_dash = true,
          .execute = execute_atos};
}

}  // namespace bt::cli
