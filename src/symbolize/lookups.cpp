#include "symbolize/lookups.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "symbolize/scanner.hpp"

namespace bt::symbolize {

Lookups::Ticket Lookups::ask(const symbols::Module& module, symbols::Address address, HasName has_name) {
  const Ticket ticket = batch_.add_code(module, address);
  if (has_name == HasName::no) needed_.insert(ticket.query);
  return ticket;
}

void Lookups::resolve() {
  answers_ = resolver_.resolve_all(batch_.queries());
  for (const std::size_t number : needed_) {
    const symbols::Module& module = batch_.queries()[number].module;
    const symbols::Answer& answer = answers_[number];
    if (std::ranges::any_of(answer.code, [](const symbols::InlineChain& chain) { return !chain.empty(); })) {
      if (!answer.warning.empty()) warn(answer.warning);
      continue;
    }
    std::string message =
        fmt::format("no symbols for {}{}", answer.found ? "some frames in " : "", file_name(module.path));
    if (!module.build_id.empty()) message += fmt::format(" <{}>", module.build_id);
    warn(answer.warning.empty() ? message : message + ": " + answer.warning);
  }
  needed_.clear();
  batch_ = {};
}

void Lookups::warn(const std::string& message) {
  if (said_.insert(message).second) warn_(message);
}

}  // namespace bt::symbolize
