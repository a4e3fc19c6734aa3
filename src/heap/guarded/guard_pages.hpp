// Two ways to make pages fault, and give their memory back.
#pragma once

#include <cstdint>
#include <optional>

#include "os/range.hpp"

namespace bt::heap {

inline constexpr int guard_install_advice = 102;
inline constexpr int guard_remove_advice = 103;

enum class Guard : std::uint8_t {
  marker,      ///< In the page table, since Linux 6.13. It makes no mapping, but locked memory refuses it.
  protection,  ///< Each open stretch makes two mappings more.
};

/// Returns the way that worked, if any did.
std::optional<Guard> close_pages(os::Range pages, Guard preferred);
/// They are zero afterwards.
bool open_pages(os::Range pages, Guard guard);
/// Takes back whatever the program did with mprotect.
bool unprotect_pages(os::Range pages);
void make_read_only(os::Range pages);

bool has_guard_markers();
/// The most that a process may have.
std::size_t most_mappings();

}  // namespace bt::heap
