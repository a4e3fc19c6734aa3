#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "heap/checks.hpp"
#include "options/parse.hpp"

namespace bt::runtime {

/// What BACKTRACK_OPTIONS says to the runtime. The reporter reads the rest for itself.
struct Settings {
  std::size_t depth = 0;
  std::size_t free_depth = 0;
  std::uint64_t sample_interval = 0;
  std::size_t quarantine = 0;
  bool precise_unwinder = false;
  enum class Allocator : std::uint8_t { automatic, slabs, system, mimalloc } allocator = Allocator::automatic;
  bool detect_leaks = false;
  /// Unless it is given, that depends on how the runtime came into the process too.
  std::optional<heap::Fill> fill;
  bool judges_tests = false;
  bool guard = false;
  std::size_t guard_alignment = 0;
  std::size_t guard_memory = 0;
  bool abort_on_bad_free = false;
  bool abort_on_heap_error = false;
  bool list_reachable = false;
  bool fail_on_reachable = false;
  bool profile = false;
  std::uint64_t tracked_resources = 0;  ///< A bit for each kind.
  bool names_files = false;             ///< Which the reporter will have to read or write.
  bool selected = false;                ///< By --only and --skip.
  std::optional<int> exit_code;

  bool tracks(snapshot::ResourceKind kind) const { return (tracked_resources >> static_cast<unsigned>(kind) & 1) != 0; }
};

/// `text` wins over `lsan_text`, which has LeakSanitizer's form. `program` has each name that the program goes by.
std::optional<options::Error> read_settings(std::string_view text, std::string_view lsan_text, bool has_own_rules,
                                            std::span<const std::string_view> program, Settings& read);

}  // namespace bt::runtime
