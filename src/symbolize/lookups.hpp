#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "symbols/query_batch.hpp"

namespace bt::symbolize {

using Warn = std::function<void(const std::string& message)>;

/// Resolves the frames of a text in one batch, and warns once of each module that lacks symbols.
class Lookups {
 public:
  using Ticket = symbols::QueryBatch::Ticket;

  /// Whether the text already names the frame. If not, a module without symbols gets a warning.
  enum class HasName : std::uint8_t { yes, no };

  Lookups(symbols::Resolver& resolver, Warn warn) : resolver_(resolver), warn_(std::move(warn)) {}

  Ticket ask(const symbols::Module& module, symbols::Address address, HasName has_name);

  /// Answers what was asked since the last call. Earlier tickets become void.
  void resolve();
  const symbols::InlineChain& operator[](Ticket ticket) const { return answers_[ticket.query].code[ticket.index]; }

  /// Unless the same was said before.
  void warn(const std::string& message);

 private:
  symbols::Resolver& resolver_;
  Warn warn_;
  std::set<std::string> said_;
  symbols::QueryBatch batch_;
  std::set<std::size_t> needed_;  ///< The queries with a frame that has no name.
  std::vector<symbols::Answer> answers_;
};

/// An image of an Apple report, read by atos's rules.
inline symbols::Module apple_module(std::string path, std::string uuid) {
  return {std::move(path), std::move(uuid), symbols::Format::macho, symbols::LineRule::atos};
}

/// What to look up for a frame of an Apple report. Only a thread's first is not a return address.
inline symbols::Address apple_address(std::uint64_t offset, bool is_return_address) {
  return is_return_address && offset > 0 ? offset - 1 : offset;
}

/// Whether rewriting a frame would tell the reader more. A name that it has is given up only for one with a line.
inline bool improves(const symbols::InlineChain& chain, Lookups::HasName has_name) {
  if (chain.empty() || chain.back().function.empty()) return false;
  return has_name == Lookups::HasName::no || !chain.back().file.empty();
}

}  // namespace bt::symbolize
