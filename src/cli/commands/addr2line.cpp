// backtrack addr2line: binutils' addr2line, answered from an index where there is one.
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/commands/commands.hpp"
#include "cli/io/input.hpp"
#include "cli/io/output.hpp"
#include "cli/symbols/image_lookup.hpp"
#include "symbolize/scanner.hpp"
#include "symbols/demangle.hpp"

namespace bt::cli {
namespace {

/// Callers count lines, so a name must not hold a line break.
void append_on_one_line(std::string& out, std::string_view text) {
  const std::size_t start = out.size();
  out += text;
  for (std::size_t at = out.find('\n', start); at != std::string::npos; at = out.find('\n', at)) out[at] = ' ';
}

class Addr2lineWriter {
 public:
  explicit Addr2lineWriter(const Invocation& invocation)
      : addresses_(invocation.has("--addresses")),
        functions_(invocation.has("--functions")),
        inlines_(invocation.has("--inlines")),
        demangle_(invocation.has("--demangle")),
        basenames_(invocation.has("--basenames")),
        pretty_(invocation.has("--pretty-print")) {}

  void write(std::string& out, symbols::Address address, const symbols::InlineChain& chain) const {
    if (addresses_) out += fmt::format("{:#018x}{}", address, pretty_ ? ": " : "\n");
    if (chain.empty()) {
      if (functions_) out += pretty_ ? "?? " : "??\n";
      out += "??:0\n";
      return;
    }
    for (const symbols::Location& location : std::span(chain).first(inlines_ ? chain.size() : 1)) {
      if (pretty_ && &location != chain.data()) out += " (inlined by) ";
      if (functions_) write_function(out, location);
      // binutils repeats the innermost discriminator for each caller.
      write_place(out, location, chain[0].discriminator);
    }
  }

 private:
  void write_function(std::string& out, const symbols::Location& location) const {
    const std::string_view name = std::string_view(location.linkage_name).substr(location.scope_length);
    if (name.empty()) {
      out += "??";
    } else if (!demangle_ || location.scope_length != 0) {
      append_on_one_line(out, name);
    } else {
      append_on_one_line(out, symbols::demangle_in_full(name).value_or(location.function));
    }
    out += pretty_ ? " at " : "\n";
  }

  void write_place(std::string& out, const symbols::Location& location, std::uint32_t discriminator) const {
    const std::string_view file = basenames_ ? symbolize::file_name(location.file) : location.file;
    append_on_one_line(out, file.empty() ? "??" : file);
    out += ':';
    out += location.line == 0 ? "?" : fmt::format_int(location.line).c_str();
    if (location.line != 0 && discriminator != 0) out += fmt::format(" (discriminator {})", discriminator);
    out += '\n';
  }

  bool addresses_;
  bool functions_;
  bool inlines_;
  bool demangle_;
  bool basenames_;
  bool pretty_;
};

int execute_addr2line(const Invocation& invocation) {
  ImageLookup image(invocation.value("--exe").value_or("a.out"), invocation.value("--arch"), symbols::LineRule::llvm,
                    invocation.settings);
  const Addr2lineWriter writer(invocation);
  const Output output = Output::standard(STDOUT_FILENO);

  // Every line gets an answer. What is not a number reads as 0, and perf sends such a line to find an answer's end.
  const auto answer = [&](std::span<const std::string> words) {
    std::vector<symbols::Address> addresses;
    for (const std::string& word : words) addresses.push_back(std::strtoull(word.c_str(), nullptr, 16));
    const std::vector<symbols::InlineChain> chains = image.find(addresses);
    std::string text;
    for (std::size_t index = 0; index < chains.size(); ++index) writer.write(text, addresses[index], chains[index]);
    output.write(text);
  };
  invocation.operands.empty() ? read_lines("-", answer) : answer(invocation.operands);
  return status::clean;
}

}  // namespace

Command addr2line_command() {
  return {.name = "addr2line",
          .summary = "Name addresses of a file, as binutils' addr2line does",
          .operands = "[ADDRESS...]",
          .options = {options::Id::debug_dir, options::Id::store},
          .flags = {{"-e,--exe", "FILE", "The executable, library or debug file (default: a.out)"},
                    {"-a,--addresses", "", "Show each address before its answer"},
                    {"-f,--functions", "", "Show function names"},
                    {"-i,--inlines", "", "Show the functions into which the code was inlined too"},
                    {"-C,--demangle", "", "Demangle function names"},
                    {"-s,--basenames", "", "Show files without their directories"},
                    {"-p,--pretty-print", "", "Show each function and its place on one line"},
                    {"--arch", "ARCH", "The architecture to take from a fat Mach-O file"}},
          .execute = execute_addr2line};
}

}  // namespace bt::cli
