// Traces that travel with errors, and cost next to nothing unless the environment asks for them.
#pragma once

#include <backtrack/export.hpp>
#include <backtrack/trace.hpp>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace backtrack {

enum class TraceStatus : std::uint8_t {
  captured,
  disabled,     ///< BACKTRACK_TRACE is neither `1` nor `full`.
  unsupported,  ///< The unwinder is not available, or there was no memory for the frames.
};

/// Up to 256 frames, or the reason why there are none. Copies share the frames, and never throw.
class BACKTRACK_API ErrorTrace {
 public:
  /// A disabled one.
  ErrorTrace() noexcept = default;

  /// Captures only if BACKTRACK_TRACE is `1` or `full`. The variable is read once, on first use.
  [[nodiscard]] static ErrorTrace capture(std::size_t skip = 0, Unwinder unwinder = Unwinder::fast) noexcept;
  /// Captures whatever the environment says. It allocates.
  [[nodiscard]] static ErrorTrace force_capture(std::size_t skip = 0, Unwinder unwinder = Unwinder::fast) noexcept;

  TraceStatus status() const noexcept { return status_; }
  Frames frames() const noexcept { return frames_ ? Frames(*frames_) : Frames(); }

 private:
  ErrorTrace(detail::CallFrame frame, std::size_t skip, Unwinder unwinder) noexcept;

  std::shared_ptr<const std::vector<Address>> frames_;
  TraceStatus status_ = TraceStatus::disabled;
};

/// An exception that knows where it was made. Throw it, or derive from it.
class BACKTRACK_API TracedError : public std::runtime_error {
 public:
  explicit TracedError(const std::string& what, ErrorTrace trace = ErrorTrace::capture());
  TracedError(const TracedError&) noexcept = default;
  TracedError& operator=(const TracedError&) noexcept = default;
  ~TracedError() override;

  const ErrorTrace& trace() const noexcept { return trace_; }

 private:
  ErrorTrace trace_;
};

/// The resolved frames, in full if BACKTRACK_TRACE is `full`; or one line that says why there are none.
[[nodiscard]] BACKTRACK_API std::string to_string(const ErrorTrace& trace, std::string_view padding = "");

/// The exception's type, message and trace, and then those of each cause that std::throw_with_nested gave it.
[[nodiscard]] BACKTRACK_API std::string to_string(const std::exception& error, std::string_view padding = "");
/// The same for an exception of any type. Empty for a null pointer.
[[nodiscard]] BACKTRACK_API std::string to_string(const std::exception_ptr& error, std::string_view padding = "");

/// These write the same text to stderr, in one piece.
BACKTRACK_API void print(const ErrorTrace& trace, std::string_view padding = "");
BACKTRACK_API void print(const std::exception& error, std::string_view padding = "");
BACKTRACK_API void print(const std::exception_ptr& error, std::string_view padding = "");

}  // namespace backtrack
