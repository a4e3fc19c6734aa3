#include "report/model/crashes.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace bt::report {

std::vector<bool> stopped_at_error(const Report& report) {
  std::vector<bool> stopped(report.processes.size());
  const auto note_stopped = [&](const Error& error) {
    for (const ProcessIndex index : error.processes) {
      if (error.aborted && report[index].signal == SIGABRT) stopped[static_cast<std::size_t>(index)] = true;
    }
  };
  std::ranges::for_each(report.bad_frees, note_stopped);
  std::ranges::for_each(report.heap_errors, note_stopped);
  return stopped;
}

std::vector<Crash> crashes_of(const Report& report) {
  const std::vector<bool> stopped = stopped_at_error(report);
  using Cause = std::tuple<StackId, std::optional<std::uint32_t>, std::optional<snapshot::Junk>>;
  std::map<Cause, std::vector<ProcessIndex>> by_cause;
  for (std::size_t i = 0; i < stopped.size(); ++i) {
    const Process& process = report.processes[i];
    if (process.crash && !stopped[i])
      by_cause[{*process.crash, process.signal, process.junk_pointer}].push_back(static_cast<ProcessIndex>(i));
  }

  std::vector<Crash> crashes;
  for (auto& [cause, processes] : by_cause) {
    const auto& [stack, signal, junk] = cause;
    crashes.push_back({stack, signal, junk, std::move(processes)});
  }
  return crashes;
}

}  // namespace bt::report
