// Crash reports, .ips reports and raw traces. Seed it with tests/fuzz/symbolize_seeds.
#include <cstdint>
#include <cstdlib>

#include "symbolize/rewriter.hpp"

namespace {

using namespace bt::symbols;

/// Has every module, and names two addresses in three.
struct Everything final : Source, ModuleSymbols {
  std::unique_ptr<ModuleSymbols> open(const Module& /*module*/, Problems& /*problems*/) override {
    return std::make_unique<Everything>();
  }

  std::vector<InlineChain> find_code(std::span<const Address> addresses, Problems& /*problems*/) override {
    const std::vector<InlineChain> answers{
        {}, {{.function = "f\xff\n\""}}, {{"g", "g", "/g.h", 1, 2, true}, {"h", "h", "/h.c", 3, 4}}};
    std::vector<InlineChain> chains;
    for (const Address address : addresses) chains.push_back(answers[address % 3]);
    return chains;
  }

  std::vector<std::optional<Variable>> find_data(std::span<const Address> /*addresses*/,
                                                 Problems& /*problems*/) override {
    return {};
  }
};

std::string rewrite(std::string_view text, std::vector<std::unique_ptr<Source>> sources) {
  Resolver resolver(std::move(sources));
  bt::symbolize::Rewriter rewriter(resolver, [](const std::string&) {});
  std::string out = rewriter.feed(text.substr(0, text.size() / 2));
  out += rewriter.feed(text.substr(text.size() / 2));
  return out + rewriter.finish();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (rewrite(text, {}) != text) std::abort();
  std::vector<std::unique_ptr<Source>> sources;
  sources.push_back(std::make_unique<Everything>());
  rewrite(text, std::move(sources));
  return 0;
}
