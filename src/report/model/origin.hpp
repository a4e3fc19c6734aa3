// Whose code a module or a frame is.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/text.hpp"
#include "report/model/stacks.hpp"

namespace bt::report {

/// From the furthest from the user to the nearest.
enum class Origin : std::uint8_t {
  standard,  ///< The C, C++ or Rust standard library, the loader, start-up code, or backtrack itself.
  system,    ///< Any other program or library in the system's directories.
  user,
};

/// Whether it lies in /bin, /sbin, /lib*, /usr/bin, /usr/sbin or /usr/lib*.
bool in_system_directory(std::string_view path);

/// The kernel's code and backtrack's own, which may turn up in any program's stack.
bool is_in_every_process(std::string_view module_path);

bool is_loader(std::string_view module_path);

Origin origin_of_module(std::string_view path);
Origin origin_of_frame(const Frame& frame, Origin of_module);

using os::file_name;

/// As in `libz.so.1+0x4a10`.
std::string module_and_offset(std::string_view module_path, std::uint64_t offset);

/// A frame of a stack, with its return address, module and origin.
struct Call {
  const ReturnAddress* address;
  const Frame* frame;
  std::string_view module;  ///< Its path. Empty for generated code.
  Origin origin;
  std::string_view module_name;  ///< For people.
};

/// The function's name for people, shortened if it is C++'s or Rust's.
std::string brief_name(const ReturnAddress& address, const Frame& frame);
inline std::string brief_name(const Call& call) { return brief_name(*call.address, *call.frame); }

/// The function's name for ids and baselines. It does not depend on whether Swift's library or a perf map is at hand,
/// so generated code has none.
std::string lasting_name(const Call& call);

/// The name by which a program was run, as `redis-server` is a link to `redis-check-rdb`. That is its file's name if
/// its first argument is no name of a file.
std::string_view name_as_run(std::string_view executable, std::span<const std::string> command);

/// Whether the stack was cut before `main` or other start-up code, so that some of the program's calls may be missing.
bool is_cut_short(const Stack& stack, std::span<const Call> calls);

/// Lists the calls of stacks. Each return address's origin is worked out once, on first use.
class Calls {
 public:
  explicit Calls(const Stacks& stacks) : stacks_(&stacks), origins_(stacks.addresses.size()) {}

  /// Innermost first, from no more than `most_addresses` return addresses.
  std::vector<Call> of(StackId id, std::size_t most_addresses = SIZE_MAX);

 private:
  const Stacks* stacks_;
  std::vector<std::vector<Origin>> origins_;
};

}  // namespace bt::report
