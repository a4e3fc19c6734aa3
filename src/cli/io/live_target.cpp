#include "cli/io/live_target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "options/parse.hpp"
#include "report/words.hpp"
#include "run/snapshot_request.hpp"

namespace bt::cli {

pid_t pid_operand(const Invocation& invocation) {
  if (invocation.operands.size() != 1)
    throw UsageError(invocation.operands.empty() ? "the pid is missing" : "give one pid");
  const std::string& word = invocation.operands.front();
  pid_t pid = 0;
  const auto [end, failure] = std::from_chars(word.data(), word.data() + word.size(), pid);
  if (failure != std::errc{} || *end != '\0' || pid <= 0) throw UsageError(fmt::format("'{}' is not a pid", word));
  return pid;
}

void require_checked(const snapshot::Snapshot& snapshot, const std::string& subject) {
  if (const std::optional<snapshot::Unchecked> reason = snapshot.process.unchecked; reason && !snapshot.has_census()) {
    const report::Explanation why = report::explain(*reason);
    throw std::runtime_error(
        fmt::format("{} was not checked ({}): {}. {}", subject, name(*reason), why.cause, why.remedy));
  }
  const auto off = std::ranges::find(snapshot.notes, "leaks-off", &snapshot::Note::kind);
  if (off != snapshot.notes.end()) throw std::runtime_error(fmt::format("{} was not scanned. {}", subject, off->text));
}

snapshot::Snapshot take_snapshot(const run::LiveProcess& process) {
  snapshot::Snapshot snapshot = run::request_snapshot(process);
  require_checked(snapshot, process.name());
  return snapshot;
}

std::optional<std::uint64_t> flag_number(const Invocation& invocation, const options::Option& like) {
  const std::optional<std::string> text = invocation.value(like.name);
  if (!text) return std::nullopt;
  options::Setting setting{.option = &like, .text = *text};
  if (const std::optional<options::Error> error = options::interpret(setting)) {
    throw UsageError(std::string(error->message()));
  }
  return setting.number;
}

}  // namespace bt::cli
