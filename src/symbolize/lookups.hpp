#pragma once

#include <cstddef>
#include <functional>
#include <optional>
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
  struct Ticket {
    symbols::QueryBatch::Ticket usual;
    std::optional<symbols::QueryBatch::Ticket> preferred;  ///< If it has a line.
  };

  /// Whether the text already names the frame. If not, a module without symbols gets a warning.
  enum class HasName : std::uint8_t { yes, no };

  Lookups(symbols::Resolver& resolver, Warn warn) : resolver_(resolver), warn_(std::move(warn)) {}

  Ticket ask(const symbols::Module& module, symbols::Address address, HasName has_name);
  /// For a frame of an Apple report. Only a thread's innermost is not a return address.
  Ticket ask_apple(const symbols::Module& image, std::uint64_t offset, bool is_return_address, HasName has_name);

  /// Answers what was asked since the last call. Earlier tickets become void.
  void resolve();
  const symbols::InlineChain& operator[](const Ticket& ticket) const;

  /// Unless the same was said before.
  void warn(const std::string& message);

  /// For a report whose frames may all be named already, or beyond naming.
  void note_report() { has_met_frames_ = true; }
  bool has_met_frames() const { return has_met_frames_; }

 private:
  symbols::Resolver& resolver_;
  Warn warn_;
  std::set<std::string> said_;
  symbols::QueryBatch batch_;
  std::set<std::size_t> needed_;  ///< The queries with a frame that has no name.
  std::vector<symbols::Answer> answers_;
  bool has_met_frames_ = false;
};

/// An image of an Apple report, read by atos's rules.
inline symbols::Module apple_module(std::string path, std::string uuid) {
  return {std::move(path), std::move(uuid), symbols::Format::macho, symbols::LineRule::atos};
}

/// Whether rewriting a frame would tell the reader more. A name that it has is given up only for one with a line.
inline bool improves(const symbols::InlineChain& chain, Lookups::HasName has_name) {
  if (chain.empty() || chain.back().function.empty()) return false;
  return has_name == Lookups::HasName::no || !chain.back().file.empty();
}

}  // namespace bt::symbolize
