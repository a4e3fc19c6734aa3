#include "report/build/stack_symbolizer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "report/model/origin.hpp"
#include "symbols/resolver.hpp"

namespace bt::report {
namespace {

std::vector<Frame> frames_of(symbols::InlineChain chain) {
  std::vector<Frame> frames;
  for (symbols::Location& location : chain) {
    frames.push_back({.function = std::move(location.function),
                      .linkage_name = std::move(location.linkage_name),
                      .file = std::move(location.file),
                      .line = location.line,
                      .column = location.column,
                      .inlined = location.inlined});
  }
  if (frames.empty()) frames.emplace_back();
  return frames;
}

/// What the reader can do about a module's missing names, if anything. The system's own files seldom have lines.
std::optional<Note> note_on_names(const symbols::Query& query, const symbols::Answer& answer) {
  if (!answer.warning.empty()) return Note{"symbols", answer.warning};
  const std::string& path = query.module.path;
  if (query.code.empty() || origin_of_module(path) != Origin::user) return std::nullopt;
  const auto has_line = [](const symbols::InlineChain& chain) { return !chain.empty() && chain.front().line != 0; };
  if (std::ranges::any_of(answer.code, has_line)) return std::nullopt;
  return Note{
      "no-debug-info",
      fmt::format("{} has no debug information. Build it with -g, or say where its debug file is with --debug-dir.",
                  path)};
}

}  // namespace

std::string identity(const Site& site, const Stacks& stacks) {
  if (!site.module) return {};  // Generated code lies somewhere else in each process.
  const snapshot::Module& module = stacks[*site.module];
  std::string text = module.build_id.empty() ? module.path : module.build_id;
  if (site.frames.front().line == 0) return fmt::format("{}+{}", text, site.offset);
  for (const Frame& frame : site.frames) {
    text += fmt::format("\n{}\n{}:{}:{}", frame.function, frame.file, frame.line, frame.column);
  }
  return text;
}

void Catalogue::enter(const snapshot::Snapshot& snapshot) {
  snapshot_ = &snapshot;
  snapshot_modules_.assign(snapshot.modules.size(), std::nullopt);
  snapshot_stacks_.assign(snapshot.stacks.size(), std::nullopt);
}

ModuleId Catalogue::add_module(snapshot::ModuleIndex index) {
  std::optional<ModuleId>& known = snapshot_modules_[static_cast<std::size_t>(index)];
  if (!known) {
    const snapshot::Module& module = (*snapshot_)[index];
    const auto [entry, fresh] =
        module_ids_.try_emplace({module.path, module.build_id}, static_cast<ModuleId>(stacks_.modules.size()));
    if (fresh) stacks_.modules.push_back(module);
    known = entry->second;
  }
  return *known;
}

SiteId Catalogue::add_site(const snapshot::Place& place) {
  Site site{.offset = place.offset};
  if (place.module) site.module = add_module(*place.module);
  const auto [number, fresh] = site_numbers_.find_or_add(stacks_.sites.size(), site.module, site.offset);
  if (fresh) stacks_.sites.push_back(std::move(site));
  return static_cast<SiteId>(number);
}

PendingStack Catalogue::add(snapshot::StackIndex index) {
  std::optional<PendingStack>& known = snapshot_stacks_[static_cast<std::size_t>(index)];
  if (!known) {
    const snapshot::Stack& raw = (*snapshot_)[index];
    known = static_cast<PendingStack>(pending_.size());
    Stack& stack = pending_.emplace_back(Stack{.truncated = raw.truncated});
    stack.sites.reserve(raw.frames.size());
    for (const snapshot::Place& place : raw.frames) stack.sites.push_back(add_site(place));
  }
  return *known;
}

PendingVariable Catalogue::add_variable(snapshot::ModuleIndex module, std::uint64_t offset) {
  const ModuleId id = add_module(module);
  const auto [number, fresh] = variable_numbers_.find_or_add(variables_.size(), id, offset);
  if (fresh) variables_.push_back({.module = id, .offset = offset});
  return static_cast<PendingVariable>(number);
}

Stacks Catalogue::resolve(symbols::Resolver& resolver, std::vector<Note>& notes) {
  find_names(resolver, notes);
  merge_stacks();
  return std::move(stacks_);
}

void Catalogue::find_names(symbols::Resolver& resolver, std::vector<Note>& notes) {
  std::vector<symbols::Query> queries;
  queries.reserve(stacks_.modules.size());
  for (const snapshot::Module& module : stacks_.modules) queries.push_back({.module = {module.path, module.build_id}});
  for (const Site& site : stacks_.sites) {
    if (site.module) queries[static_cast<std::size_t>(*site.module)].code.push_back(site.offset - 1);
  }
  for (const Variable& variable : variables_) {
    queries[static_cast<std::size_t>(variable.module)].data.push_back(variable.offset);
  }

  std::vector<symbols::Answer> answers = resolver.resolve_all(queries);
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (std::optional<Note> note = note_on_names(queries[i], answers[i])) notes.push_back(std::move(*note));
  }

  // Each module's answers are in the order of asking.
  std::vector<std::size_t> taken(answers.size());
  for (Site& site : stacks_.sites) {
    const auto module = static_cast<std::size_t>(site.module.value_or(ModuleId{}));
    site.frames = frames_of(site.module ? std::move(answers[module].code[taken[module]++]) : symbols::InlineChain{});
  }
  taken.assign(answers.size(), 0);
  for (Variable& variable : variables_) {
    const auto module = static_cast<std::size_t>(variable.module);
    const std::optional<symbols::Variable>& found = answers[module].data[taken[module]++];
    variable.name = found ? found->name : module_and_offset(stacks_[variable.module].path, variable.offset);
  }
}

void Catalogue::merge_stacks() {
  // A stack's key has one letter for each site, and sites that are the same share a letter.
  std::unordered_map<std::string, char32_t> alphabet;
  std::u32string letters;
  for (const Site& site : stacks_.sites) {
    letters += alphabet.try_emplace(identity(site, stacks_), static_cast<char32_t>(alphabet.size())).first->second;
  }

  std::unordered_map<std::u32string, StackId> ids;
  for (Stack& stack : pending_) {
    std::u32string key(1, stack.truncated ? U'1' : U'0');
    for (const SiteId site : stack.sites) key += letters[static_cast<std::size_t>(site)];
    const auto [entry, fresh] = ids.try_emplace(std::move(key), static_cast<StackId>(stacks_.stacks.size()));
    if (fresh) stacks_.stacks.push_back(std::move(stack));
    stack_ids_.push_back(entry->second);
  }
  pending_ = {};
}

}  // namespace bt::report
