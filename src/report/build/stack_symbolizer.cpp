#include "report/build/stack_symbolizer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "report/build/perf_map.hpp"
#include "report/model/origin.hpp"

namespace bt::report {
namespace {

symbols::Module for_query(const snapshot::Module& module) { return {module.path, module.build_id}; }

/// What the reader can do about a module's missing names, if anything. The system's own files seldom have lines.
std::optional<Note> note_on_names(const symbols::Query& query, const symbols::Answer& answer) {
  if (!answer.warning.empty()) return Note{"symbols", answer.warning};
  const std::string& path = query.module.path;
  if (query.code.empty() || origin_of_module(path) != Origin::user) return std::nullopt;
  const auto has_source = [](const symbols::InlineChain& chain) {
    return !chain.empty() && (chain.front().line != 0 || !chain.front().file.empty());
  };
  if (std::ranges::any_of(answer.code, has_source)) return std::nullopt;
  return Note{
      "no-debug-info",
      fmt::format("{} has no debug information. Build it with -g, or say where its debug file is with --debug-dir.",
                  path)};
}

}  // namespace

std::string identity(const ReturnAddress& address, const Stacks& stacks) {
  if (!address.module) return address.frames.front().function;  // Generated code lies somewhere else in each process.
  const snapshot::Module& module = stacks[*address.module];
  std::string text = module.build_id.empty() ? module.path : module.build_id;
  if (address.frames.front().line == 0) return fmt::format("{}+{}", text, address.offset);
  for (const Frame& frame : address.frames) {
    text += fmt::format("\n{}\n{}:{}:{}", frame.function, frame.file, frame.line, frame.column);
  }
  return text;
}

void StackSymbolizer::enter(const snapshot::Snapshot& snapshot) {
  snapshot_ = &snapshot;
  snapshot_modules_.assign(snapshot.modules.size(), std::nullopt);
  snapshot_stacks_.assign(snapshot.stacks.size(), std::nullopt);
}

ModuleId StackSymbolizer::add_module(snapshot::ModuleIndex index) {
  std::optional<ModuleId>& known = snapshot_modules_[static_cast<std::size_t>(index)];
  if (!known) {
    const snapshot::Module& module = (*snapshot_)[index];
    const auto [entry, fresh] =
        module_ids_.try_emplace({module.path, module.build_id}, static_cast<ModuleId>(stacks_.modules.size()));
    if (fresh) stacks_.modules.push_back(module);
    known = entry->second;

    // A program that processes ran by different names keeps its file's.
    const snapshot::Process& process = snapshot_->process;
    const std::string_view name = module.path == process.executable ? name_as_run(module.path, process.command) : "";
    if (fresh && !name.empty()) stacks_.run_as[*known] = name;
    if (stacks_.name_of(*known) != name) stacks_.run_as.erase(*known);
  }
  return *known;
}

AddressId StackSymbolizer::add_address(const snapshot::Place& place) {
  ReturnAddress address{.offset = place.offset};
  if (place.module) address.module = add_module(*place.module);
  const snapshot::Process& process = snapshot_->process;
  const auto [number, fresh] = address_numbers_.find_or_add(stacks_.addresses.size(), address.module, address.offset,
                                                            address.module ? 0 : process.pid);
  const auto id = static_cast<AddressId>(number);
  if (!fresh) return id;
  address.frames.resize(1);
  // The call is just before its return address.
  if (address.module) tickets_.emplace_back(id, batch_.add_code(for_query(stacks_[*address.module]), place.offset - 1));
  if (!address.module) generated_[{process.pid, process.parent_pid}].push_back(id);
  stacks_.addresses.push_back(std::move(address));
  return id;
}

PendingStack StackSymbolizer::add(snapshot::StackIndex index) {
  std::optional<PendingStack>& known = snapshot_stacks_[static_cast<std::size_t>(index)];
  if (!known) {
    const snapshot::Stack& raw = (*snapshot_)[index];
    known = static_cast<PendingStack>(pending_.size());
    Stack& stack = pending_.emplace_back(Stack{.truncated = raw.truncated, .sampling = raw.sampling});
    stack.addresses.reserve(raw.frames.size());
    for (const snapshot::Place& place : raw.frames) stack.addresses.push_back(add_address(place));
  }
  return *known;
}

PendingVariable StackSymbolizer::add_variable(snapshot::ModuleIndex module, std::uint64_t offset) {
  const ModuleId id = add_module(module);
  const auto [number, fresh] = variable_numbers_.find_or_add(variables_.size(), id, offset);
  if (fresh) variables_.push_back({id, offset, batch_.add_data(for_query(stacks_[id]), offset)});
  return static_cast<PendingVariable>(number);
}

Stacks StackSymbolizer::resolve(symbols::Resolver& resolver, std::vector<Note>& notes) {
  find_names(resolver, notes);
  name_generated_code();
  merge_stacks();
  return std::move(stacks_);
}

void StackSymbolizer::find_names(symbols::Resolver& resolver, std::vector<Note>& notes) {
  const std::vector<symbols::Query>& queries = batch_.queries();
  std::vector<symbols::Answer> answers = resolver.resolve_all(queries);
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (std::optional<Note> note = note_on_names(queries[i], answers[i])) notes.push_back(std::move(*note));
    if (!answers[i].advice.empty()) notes.push_back({"demangler", answers[i].advice + "."});
  }

  for (const auto& [id, ticket] : tickets_) {
    symbols::InlineChain& chain = answers[ticket.query].code[ticket.index];
    if (!chain.empty()) stacks_.addresses[static_cast<std::size_t>(id)].frames = std::move(chain);
  }
  for (Variable& variable : variables_) {
    const std::optional<symbols::Variable>& found = answers[variable.ticket.query].data[variable.ticket.index];
    variable.name = found ? found->name : module_and_offset(stacks_.name_of(variable.module), variable.offset);
  }
}

void StackSymbolizer::name_generated_code() {
  for (const auto& [pids, ids] : generated_) {
    std::map<std::uint64_t, std::string> names;
    for (const AddressId id : ids) names.try_emplace(stacks_[id].offset - 1);
    // A forked child runs code that its parent made.
    for (const std::uint32_t pid : {pids.second, pids.first}) name_from_perf_map(pid, names);
    for (const AddressId id : ids) {
      stacks_.addresses[static_cast<std::size_t>(id)].frames.front().function = names[stacks_[id].offset - 1];
    }
  }
}

void StackSymbolizer::merge_stacks() {
  // A stack's key has one letter for each address, and addresses that are the same share a letter.
  std::unordered_map<std::string, char32_t> alphabet;
  std::u32string letters;
  for (const ReturnAddress& address : stacks_.addresses) {
    letters += alphabet.try_emplace(identity(address, stacks_), static_cast<char32_t>(alphabet.size())).first->second;
  }

  std::unordered_map<std::u32string, StackId> ids;
  for (Stack& stack : pending_) {
    std::u32string key(1, stack.variety());
    for (const AddressId address : stack.addresses) key += letters[static_cast<std::size_t>(address)];
    const auto [entry, fresh] = ids.try_emplace(std::move(key), static_cast<StackId>(stacks_.stacks.size()));
    if (fresh) stacks_.stacks.push_back(std::move(stack));
    stack_ids_.push_back(entry->second);
  }
  pending_ = {};
}

}  // namespace bt::report
