// From addresses to names and lines, and from those to text. All of this allocates, and is safe across threads.
#pragma once

#include <backtrack/export.hpp>
#include <backtrack/trace.hpp>
#include <cstdint>
#include <future>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace backtrack {

/// One call in the source. What is unknown is empty or 0.
struct Location {
  std::string function;  ///< Demangled and qualified.
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  bool inlined = false;      ///< Into the next location, which has the same address.
  Address address = 0;       ///< As the trace has it.
  std::string module;        ///< The path of the executable or shared library.
  std::string build_id;      ///< The module's, in hex.
  std::uint64_t offset = 0;  ///< `address` as a virtual address of the module's file.

  friend bool operator==(const Location&, const Location&) = default;
};

/// Why some location lacks its name.
struct ResolveError {
  enum class Kind : std::uint8_t {
    unknown_address,  ///< It lies in no module that is loaded now.
    no_symbols,       ///< One of the program's own modules is stripped, and its debug file was not found.
    bad_symbols,      ///< A module's file is missing, damaged or from another build.
    out_of_memory,    ///< There are no locations at all.
  };
  Kind kind = Kind::unknown_address;
  std::string message;  ///< One line that names the address or the file.
};

struct Resolved {
  std::vector<Location> locations;    ///< Innermost first: at least one for each address, whatever is known of it.
  std::optional<ResolveError> error;  ///< The first that was met.
};

/// Names the frames, with those that were inlined. Any value may be passed as an address. A module's symbols are read
/// when they are first needed and then kept, so memory does not grow with the number of calls.
[[nodiscard]] BACKTRACK_API Resolved resolve(Frames frames) noexcept;

/// Like `resolve`, on a thread of its own that blocks all signals. When it returns, `frames` may go, and their modules
/// may be unloaded. As with std::async, the future's destructor waits.
[[nodiscard]] BACKTRACK_API std::future<Resolved> resolve_async(Frames frames);

enum class Style : std::uint8_t {
  brief,  ///< Short names, no directories; library and start-up frames folded.
  full,   ///< Every location, with whole names and paths.
};

/// A line for each location, which starts with `padding`. Control characters in names are escaped.
[[nodiscard]] BACKTRACK_API std::string to_string(std::span<const Location> locations, std::string_view padding = "",
                                                  Style style = Style::brief);

/// Writes that text to stderr, in one piece.
BACKTRACK_API void print(std::span<const Location> locations, std::string_view padding = "",
                         Style style = Style::brief);

}  // namespace backtrack
