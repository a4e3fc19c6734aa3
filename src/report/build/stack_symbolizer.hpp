// Collects the addresses that a report needs, has each named once, and finds the stacks that are the same.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "report/build/numbering.hpp"
#include "report/model/report.hpp"
#include "symbols/query_batch.hpp"

namespace bt::report {

/// Equal for addresses that a reader could not tell apart, in this report or another.
std::string identity(const ReturnAddress& address, const Stacks& stacks);

/// Handles for what is not symbolized yet.
enum class PendingStack : std::uint32_t {};
enum class PendingVariable : std::uint32_t {};

/// Use it in three steps: `enter` each snapshot and `add` from it; `resolve`; look up the handles.
class StackSymbolizer {
 public:
  /// The snapshot that later calls of `add` refer to. It must outlive them.
  void enter(const snapshot::Snapshot& snapshot);
  PendingStack add(snapshot::StackIndex index);
  PendingVariable add_variable(snapshot::ModuleIndex module, std::uint64_t offset);

  /// Names everything, and adds a note for each module whose names are missing. Stacks that name the same places in
  /// the source become one, as do those of an unrolled loop.
  Stacks resolve(symbols::Resolver& resolver, std::vector<Note>& notes);

  StackId operator[](PendingStack pending) const { return stack_ids_[static_cast<std::size_t>(pending)]; }
  const std::string& operator[](PendingVariable pending) const {
    return variables_[static_cast<std::size_t>(pending)].name;
  }

 private:
  struct Variable {
    ModuleId module{};
    std::uint64_t offset = 0;
    symbols::QueryBatch::Ticket ticket;
    std::string name;
  };

  ModuleId add_module(snapshot::ModuleIndex index);
  AddressId add_address(const snapshot::Place& place);
  void find_names(symbols::Resolver& resolver, std::vector<Note>& notes);
  void name_generated_code();
  void merge_stacks();

  const snapshot::Snapshot* snapshot_ = nullptr;
  std::vector<std::optional<ModuleId>> snapshot_modules_;
  std::vector<std::optional<PendingStack>> snapshot_stacks_;

  std::map<std::pair<std::string, std::string>, ModuleId> module_ids_;
  Numbering<3> address_numbers_;
  Numbering<2> variable_numbers_;
  std::vector<Variable> variables_;
  std::vector<Stack> pending_;
  std::vector<StackId> stack_ids_;
  symbols::QueryBatch batch_;
  std::vector<std::pair<AddressId, symbols::QueryBatch::Ticket>> tickets_;
  /// The addresses that lie in no module, by their process and its parent.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<AddressId>> generated_;
  Stacks stacks_;
};

}  // namespace bt::report
