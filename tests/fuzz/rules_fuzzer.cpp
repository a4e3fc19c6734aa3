// Suppression files, which are then matched against a stack. Seed it with valgrind's own .supp files.
#include <cstdint>

#include "report/line_reader.hpp"
#include "report/suppressions/rule_matcher.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace bt::report;
  using bt::snapshot::Allocator;
  const RuleFile file = parse_rules("rules", {reinterpret_cast<const char*>(data), size});
  std::vector<const Rule*> rules;
  rules.reserve(file.rules.size());
  for (const Rule& rule : file.rules) rules.push_back(&rule);

  const Frame inlined{"Pool::operator<< <int>(int)", "_ZN4PoollsIiEEvT_", "/pool.hpp", 3, 0, true};
  const Stacks stacks{.modules = {{"/absent/libc.so.6"}},
                      .addresses = {{ModuleId{}, 1, {inlined, {"main::Local::Local()", "_ZZ4mainEN5LocalC2Ev"}}},
                                    {std::nullopt, 2, {{}}},
                                    {ModuleId{}, 3, {{"main", "main", "/a.c", 9}}}},
                      .stacks = {{{AddressId{0}, AddressId{1}, AddressId{2}}}, {{AddressId{0}}, true}, {}}};
  RuleMatcher matcher(stacks, rules);
  for (const StackId stack : {StackId{0}, StackId{1}, StackId{2}}) {
    matcher.find({.stack = stack, .callee = Allocator::realloc});
    matcher.find({.stack = stack, .callee = NoCallee{}, .accessed = true});
    matcher.find({.stack = stack,
                  .callee = bt::snapshot::Deallocator::free,
                  .bad_free = bt::snapshot::BadFreeKind::mismatched_size});
  }
  return 0;
} catch (const bt::report::InputError&) {
  return 0;
}
