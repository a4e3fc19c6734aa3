#include <fmt/core.h>

#include "report/formats/formats.hpp"
#include "report/model/ids.hpp"
#include "report/words.hpp"

namespace bt::report {

std::string memcheck_log(const Report& report, std::string_view text) {
  std::string log;
  const auto add = [&](const Record& record, std::string_view phrase) {
    log += fmt::format("=={}== {} ({:.6})\n", report[record.processes.front()].pid, phrase, to_string(record.id));
  };
  const std::size_t records = report.leaks.size() + report.kept.size() + report.resources.size();
  std::size_t number = 0;
  for (const Leak& leak : report.leaks) {
    add(leak, fmt::format("{} bytes in {} blocks are definitely lost in loss record {} of {}",
                          grouped(leak.total.bytes), grouped(leak.blocks.amount.blocks), ++number, records));
  }
  for (const BadFree& bad : report.bad_frees) {
    add(bad,
        releases_block(bad.kind) ? "Mismatched free() / delete / delete []" : "Invalid free() / delete / delete[]");
  }
  for (const Reachable& kept : report.kept) {
    add(kept, fmt::format("{} bytes in {} blocks are still reachable in loss record {} of {}",
                          grouped(kept.blocks.amount.bytes), grouped(kept.blocks.amount.blocks), ++number, records));
  }
  // It has no phrase for these, so they count as leaks.
  for (const Resource& resource : report.resources) {
    add(resource, fmt::format("{} bytes in {} blocks are definitely lost in loss record {} of {}",
                              grouped(resource.amount.bytes), grouped(resource.amount.blocks), ++number, records));
  }
  // ctest counts the line only if it has a width.
  for (const HeapError& error : report.heap_errors)
    add(error, fmt::format("Invalid {} of size 1 or more", name(error.type.access)));
  return log.append(log.empty() ? "" : "\n").append(text);
}

}  // namespace bt::report
