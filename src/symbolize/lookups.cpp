#include "symbolize/lookups.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "symbolize/scanner.hpp"

namespace bt::symbolize {

Lookups::Ticket Lookups::ask(const symbols::Module& module, symbols::Address address, HasName has_name) {
  const auto [known, is_new] = numbers_.try_emplace(module, queries_.size());
  if (is_new) queries_.push_back({module});
  if (has_name == HasName::no) needed_.insert(known->second);
  std::vector<symbols::Address>& addresses = queries_[known->second].code;
  addresses.push_back(address);
  return {known->second, addresses.size() - 1};
}

void Lookups::resolve() {
  answers_ = resolver_.resolve_all(queries_);
  for (const std::size_t number : needed_) {
    const symbols::Module& module = queries_[number].module;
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
  numbers_.clear();
  needed_.clear();
  queries_.clear();
}

void Lookups::warn(const std::string& message) {
  if (said_.insert(message).second) warn_(message);
}

}  // namespace bt::symbolize
