// Where the memory went: the resident parts, and the tables of a profile.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "report/model/origin.hpp"
#include "report/model/report.hpp"
#include "report/text.hpp"
#include "report/text/page.hpp"

namespace bt::report {

struct MemoryPart {
  std::string_view name;
  std::uint64_t snapshot::Memory::* bytes;
};

inline constexpr std::array<MemoryPart, 7> memory_parts{{{"live", &snapshot::Memory::live},
                                                         {"idle", &snapshot::Memory::idle},
                                                         {"mapped", &snapshot::Memory::mapped},
                                                         {"stacks", &snapshot::Memory::stacks},
                                                         {"files", &snapshot::Memory::files},
                                                         {"backtrack", &snapshot::Memory::backtrack},
                                                         {"other", &snapshot::Memory::other}}};

/// Two or three lines, with the changes since `before`.
std::vector<std::string> describe_memory(const snapshot::Memory& memory, const std::optional<snapshot::Memory>& before);

/// A site in one row: the call that it is listed by, and the two that led there.
Row site_row(Calls& calls, StackId stack);

/// What the heap's peak was made of.
void write_peak(Page& page, const Profile& profile, Calls& calls, const TextStyle& style);

/// For the processes with the greatest peaks: their resident memory, and a table for each question.
void write_profiles(Page& page, const Report& report, const TextStyle& style);

}  // namespace bt::report
