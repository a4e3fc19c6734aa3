// backtrack symbolize: gives names to the frames in a log or a crash report.
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/io/output.hpp"
#include "cli/symbols/sources.hpp"
#include "posix/files.hpp"
#include "symbolize/rewriter.hpp"

namespace bt::cli {
namespace {

int execute_symbolize(const Invocation& invocation) {
  if (invocation.operands.size() > 1) throw UsageError("only one file can be given");
  symbols::Resolver resolver = make_resolver(invocation.settings);
  symbolize::Rewriter rewriter(resolver, show_error);
  const Output output = Output::standard(STDOUT_FILENO);
  posix::read_pieces(invocation.operands.empty() ? "-" : invocation.operands[0],
                     [&](std::string_view piece) { output.write(rewriter.feed(piece)); });
  output.write(rewriter.finish());
  return status::clean;
}

}  // namespace

Command symbolize_command() {
  return {.name = "symbolize",
          .summary = "Name the raw frames in a log, or in an Apple crash report",
          .operands = "[FILE]",
          .options = {options::Id::debug_dir, options::Id::store},
          .execute = execute_symbolize};
}

}  // namespace bt::cli
