#include "library/names.hpp"

#include <fmt/core.h>

#include "report/model/origin.hpp"

namespace bt::library {
namespace {

using backtrack::ResolveError;

void add_locations(const Placed& frame, const symbols::InlineChain& chain, std::vector<backtrack::Location>& all) {
  const symbols::Location unknown;
  for (const symbols::Location& found : chain.empty() ? std::span(&unknown, 1) : std::span(chain)) {
    all.push_back({.function = found.function,
                   .file = found.file,
                   .line = found.line,
                   .column = found.column,
                   .inlined = found.inlined,
                   .address = frame.address,
                   .module = shown_path(frame.module->path),
                   .build_id = std::string(frame.module->build_id),
                   .offset = frame.offset()});
  }
}

/// The system's libraries ship stripped, and nearly every stack ends in one. That is no error.
std::optional<ResolveError> error_at(const Placed& frame, const symbols::InlineChain& chain,
                                     const std::string& warning) {
  if (!warning.empty()) return ResolveError{ResolveError::Kind::bad_symbols, warning};
  if (!chain.empty() || report::origin_of_module(frame.module->path) != report::Origin::user) return std::nullopt;
  return ResolveError{ResolveError::Kind::no_symbols,
                      fmt::format("{} has no symbol for {:#x}. If it is stripped, put its debug file beside it.",
                                  frame.module->path, frame.offset())};
}

}  // namespace

const symbols::InlineChain& Names::chain_at(const Placed& frame, OfModule& names) {
  if (const auto known = names.chains.find(frame.offset()); known != names.chains.end()) return known->second;

  constexpr std::size_t most_remembered = 4096;
  if (++remembered_ > most_remembered) {
    for (auto& [module, other] : modules_) other.chains.clear();
    remembered_ = 1;
  }
  symbols::Answer answer =
      names.resolver.resolve({.module = {readable_path(frame.module->path), std::string(frame.module->build_id)},
                              .code = {frame.offset() - 1}});
  names.warning = std::move(answer.warning);
  return names.chains[frame.offset()] = std::move(answer.code.front());
}

backtrack::Resolved Names::resolve(std::span<const Placed> frames) {
  backtrack::Resolved resolved;
  resolved.locations.reserve(frames.size());
  for (const Placed& frame : frames) {
    if (frame.module != nullptr) {
      OfModule& names = modules_[{frame.module->path, frame.module->fingerprint}];
      const symbols::InlineChain& chain = chain_at(frame, names);
      add_locations(frame, chain, resolved.locations);
      if (!resolved.error) resolved.error = error_at(frame, chain, names.warning);
      continue;
    }
    resolved.locations.push_back({.address = frame.address});
    if (!resolved.error) {
      resolved.error = {ResolveError::Kind::unknown_address,
                        fmt::format("{:#x} lies in no module that is loaded", frame.address)};
    }
  }
  return resolved;
}

}  // namespace bt::library
