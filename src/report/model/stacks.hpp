// The named stacks of a report. Each module, return address and stack is kept once, however many records share it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/text.hpp"
#include "snapshot/snapshot.hpp"
#include "symbols/source.hpp"

namespace bt::report {

enum class ModuleId : std::uint32_t {};
enum class AddressId : std::uint32_t {};
enum class StackId : std::uint32_t {};

/// One call in the source.
using Frame = symbols::Location;

/// The function as the linker knows it.
inline std::string_view symbol_of(const Frame& frame) {
  return frame.linkage_name.empty() ? frame.function : frame.linkage_name;
}

/// A return address, and the calls that are inlined at it.
struct ReturnAddress {
  std::optional<ModuleId> module;  ///< None for generated code, where `offset` is the runtime address.
  std::uint64_t offset = 0;
  std::vector<Frame> frames;  ///< Innermost first, and never empty.
};

struct Stack {
  std::vector<AddressId> addresses;  ///< From the allocator's caller outward.
  bool truncated = false;
  snapshot::Sampling sampling = snapshot::Sampling::none;

  /// Whether the amounts of its records may differ from what it allocated.
  bool is_estimated() const { return sampling != snapshot::Sampling::none; }
  bool has_only_caller() const { return sampling == snapshot::Sampling::unsampled; }
  /// An unsampled caller's blocks were counted, and only a sampled stack's are scaled up.
  bool is_weighted() const { return sampling == snapshot::Sampling::sampled; }
  /// What is said before its records' amounts.
  std::string hedge() const { return is_weighted() ? "about " : ""; }
  /// Tells apart stacks that have the same frames.
  char32_t variety() const { return 2 * static_cast<char32_t>(sampling) + (truncated ? 1 : 0); }

  friend bool operator==(const Stack&, const Stack&) = default;
};

struct Stacks {
  std::vector<snapshot::Module> modules;
  std::map<ModuleId, std::string> run_as;  ///< The programs that were run by another name than their file's.
  std::vector<ReturnAddress> addresses;
  std::vector<Stack> stacks;

  const snapshot::Module& operator[](ModuleId id) const { return modules[static_cast<std::size_t>(id)]; }
  const ReturnAddress& operator[](AddressId id) const { return addresses[static_cast<std::size_t>(id)]; }
  const Stack& operator[](StackId id) const { return stacks[static_cast<std::size_t>(id)]; }

  /// What a reader knows the module as.
  std::string_view name_of(ModuleId id) const {
    const auto other = run_as.find(id);
    return other != run_as.end() ? other->second : os::file_name((*this)[id].path);
  }
};

}  // namespace bt::report
