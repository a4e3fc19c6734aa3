#include <cxxabi.h>
#include <fmt/core.h>

#include <atomic>
#include <backtrack/error.hpp>
#include <cstdlib>
#include <typeinfo>
#include <utility>

#include "library/capture_above.hpp"
#include "library/output.hpp"
#include "report/printable.hpp"

namespace bt::library {
namespace {

/// Without the wrapper that std::throw_with_nested derives from it.
std::string name_of_type(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> demangled(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                         std::free);
  std::string_view name = demangled ? demangled.get() : type.name();
  constexpr std::string_view wrapper = "std::_Nested_exception<";
  if (name.starts_with(wrapper)) {
    name = name.substr(wrapper.size(), name.size() - wrapper.size() - 1);
    for (const std::string_view suffix : {" ", " const"}) {
      if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
    }
  }
  return std::string(name);
}

/// An exception and its causes, outermost first.
class ErrorText {
 public:
  explicit ErrorText(std::string_view padding) : padding_(padding) {}

  /// Both return the cause, if there is one.
  std::exception_ptr add(const std::exception& error) {
    add_heading(fmt::format("{}: {}", name_of_type(typeid(error)), error.what()));
    if (const auto* traced = dynamic_cast<const backtrack::TracedError*>(&error)) add_trace(traced->trace());
    const auto* nested = dynamic_cast<const std::nested_exception*>(&error);
    return nested != nullptr ? nested->nested_ptr() : nullptr;
  }

  std::exception_ptr add(const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const std::exception& standard) {
      return add(standard);
    } catch (const std::nested_exception& nested) {
      add_heading(name_of_type(typeid(nested)));
      return nested.nested_ptr();
    } catch (...) {
      add_heading(name_of_type(*abi::__cxa_current_exception_type()));
      return nullptr;
    }
  }

  std::string finish_with(std::exception_ptr cause) {
    while (cause) cause = add(cause);
    if (any_disabled_) text_ += backtrack::to_string(backtrack::ErrorTrace(), padding_);
    return text_;
  }

 private:
  void add_heading(std::string_view heading) {
    text_ += fmt::format("{}{}{}\n", padding_, text_.empty() ? "" : "Caused by ", report::printable(heading));
  }

  void add_trace(const backtrack::ErrorTrace& trace) {
    if (trace.status() == backtrack::TraceStatus::disabled) {
      any_disabled_ = true;
    } else {
      text_ += backtrack::to_string(trace, fmt::format("{}    ", padding_));
    }
  }

  std::string_view padding_;
  std::string text_;
  bool any_disabled_ = false;
};

enum class Request : std::uint8_t { unread, off, brief, full };
constinit std::atomic<Request> request = Request::unread;

[[gnu::noinline]] Request read_request() {
  const char* const value = secure_getenv("BACKTRACK_TRACE");
  const std::string_view word = value != nullptr ? value : "";
  return request = word == "1" ? Request::brief : word == "full" ? Request::full : Request::off;
}

}  // namespace

std::optional<backtrack::Style> requested_style() {
  Request now = request.load(std::memory_order_relaxed);
  if (now == Request::unread) now = read_request();
  if (now == Request::off) return std::nullopt;
  return now == Request::full ? backtrack::Style::full : backtrack::Style::brief;
}

}  // namespace bt::library

namespace backtrack {

ErrorTrace::ErrorTrace(detail::CallFrame frame, std::size_t skip, Unwinder unwinder) noexcept
    : status_(TraceStatus::unsupported) {
  constexpr std::size_t most_frames = 256;
  if (!is_available(unwinder)) return;
  try {
    frames_ = std::make_shared<std::vector<Address>>(bt::library::capture_n_above(frame, most_frames, skip, unwinder));
    status_ = TraceStatus::captured;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the status says so.
  }
}

[[gnu::noinline]] ErrorTrace ErrorTrace::capture(std::size_t skip, Unwinder unwinder) noexcept {
  if (!bt::library::requested_style()) return {};
  const bt::library::OwnFrame frame;
  return {frame, skip, unwinder};
}

[[gnu::noinline]] ErrorTrace ErrorTrace::force_capture(std::size_t skip, Unwinder unwinder) noexcept {
  const bt::library::OwnFrame frame;
  return {frame, skip, unwinder};
}

TracedError::TracedError(const std::string& what, ErrorTrace trace)
    : std::runtime_error(what), trace_(std::move(trace)) {}

TracedError::~TracedError() = default;

std::string to_string(const ErrorTrace& trace, std::string_view padding) {
  if (trace.status() == TraceStatus::captured) {
    return to_string(resolve(trace.frames()).locations, padding, bt::library::requested_style().value_or(Style::brief));
  }
  const bool disabled = trace.status() == TraceStatus::disabled;
  return fmt::format("{}({})\n", padding,
                     disabled ? "set BACKTRACK_TRACE=1 for a trace" : "no trace could be captured");
}

std::string to_string(const std::exception& error, std::string_view padding) {
  bt::library::ErrorText text(padding);
  return text.finish_with(text.add(error));
}

std::string to_string(const std::exception_ptr& error, std::string_view padding) {
  return bt::library::ErrorText(padding).finish_with(error);
}

void print(const ErrorTrace& trace, std::string_view padding) { bt::library::print_text(to_string(trace, padding)); }

void print(const std::exception& error, std::string_view padding) {
  bt::library::print_text(to_string(error, padding));
}

void print(const std::exception_ptr& error, std::string_view padding) {
  bt::library::print_text(to_string(error, padding));
}

}  // namespace backtrack
