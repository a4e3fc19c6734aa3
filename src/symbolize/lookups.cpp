#include "symbolize/lookups.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "symbolize/scanner.hpp"

namespace bt::symbolize {

Lookups::Ticket Lookups::ask(const symbols::Module& module, symbols::Address address, HasName has_name) {
  has_met_frames_ = true;
  const Ticket ticket{batch_.add_code(module, address)};
  if (has_name == HasName::no) needed_.insert(ticket.usual.query);
  return ticket;
}

Lookups::Ticket Lookups::ask_apple(const symbols::Module& image, std::uint64_t offset, bool is_return_address,
                                   HasName has_name) {
  if (is_return_address) return ask(image, offset > 0 ? offset - 1 : 0, has_name);
  // Of two rows at an instruction, atos takes the earlier, which may be the function's opening line. The later is the
  // line that was being run.
  Ticket ticket = ask(image, offset, has_name);
  ticket.preferred = batch_.add_code({image.path, image.build_id, image.format, symbols::LineRule::llvm}, offset);
  return ticket;
}

const symbols::InlineChain& Lookups::operator[](const Ticket& ticket) const {
  const auto answer_to = [&](symbols::QueryBatch::Ticket one) { return &answers_[one.query].code[one.index]; };
  const symbols::InlineChain* preferred = ticket.preferred ? answer_to(*ticket.preferred) : nullptr;
  return preferred && !preferred->empty() && preferred->front().line != 0 ? *preferred : *answer_to(ticket.usual);
}

void Lookups::resolve() {
  answers_ = resolver_.resolve_all(batch_.queries());
  for (const symbols::Answer& answer : answers_) {
    if (!answer.advice.empty()) warn(answer.advice);
  }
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
