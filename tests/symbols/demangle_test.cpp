#include "symbols/demangle.hpp"

#include <doctest/doctest.h>

#include "support/property.hpp"
#include "symbols/unconstrained.hpp"

namespace bt::symbols::test {
namespace {

/// As clang 19 and gcc 14 mangle them.
constexpr std::pair<const char*, const char*> constrained_names[] = {
    {"_ZN4shop4PoolIiE4growEiQ5SmallIT_E", "shop::Pool<int>::grow(int)"},
    {"_ZN4shop4PoolIiE4growEiQ5SmallIT_E.isra.0", "shop::Pool<int>::grow(int)"},
    {"_ZN4shop8trailingIiEEvPT_S2_Q8integralIS1_E", "shop::trailing<int>(int*, int*)"},
    {"_ZN4shop8trailingIiEEvPT_S2_Qsr3stdE8integralIS1_E", "shop::trailing<int>(int*, int*)"},
    {"_ZN4shop11abbreviatedITkSt8integraliEEvT_", "shop::abbreviated<int>(int)"},
    {"_ZN4shop8declaredITkNS_5SmallEiEEvT_PKc", "shop::declared<int>(int, char const*)"},
    {"_ZN4shop5valueITnDaLi3EEEvv", "shop::value<3>()"},
    // The parameters of these are substitutions, which the constraint has renumbered.
    {"_ZN4shop4headIiQ5SmallIT_EEEvS1_", "shop::head<int>"},
    {"_ZN4shop6nestedIiQrQT__XplfL0p_Li1EXmlfL0p_Li2ERSt7same_asIS1_EEEEvS1_", "shop::nested<int>"},
    {"_ZN4shop4PoolIiEC2ITkNS_5SmallEiEET_PS1_", "shop::Pool<int>::Pool<int>"},
    {"_ZN4shop4PoolIiEF3palES1_Q5SmallIT_E", "shop::Pool<int>::pal"},
    {"_ZN4shop4PoolIiEF3palES1_", "shop::Pool<int>::pal"},
    {"_ZZN4shop5outerITkNS_5SmallEiEEvT_ENKUlTkNS_5SmallES1_E_clIiEEDaS1_",
     "shop::outer<int>(int)::{lambda(...)#1}::operator()<int> const"},
};

}  // namespace

TEST_CASE("a name with constraints is demangled without them") {
  for (const auto& [mangled, expected] : constrained_names) {
    CHECK(demangle(mangled, SymbolKind::function).value_or(mangled) == std::string(expected));
  }
}

TEST_CASE("the letters that mark a constraint are left alone in an identifier") {
  CHECK_FALSE(without_constraints("_ZN7QString4TkTnEPKc"));
  CHECK(demangle("_ZN7QString4TkTnEPKc", SymbolKind::function) == "QString::TkTn(char const*)");
}

TEST_CASE("no damage to a constrained name makes it longer, or its reader run away") {
  CHECK_FALSE(without_constraints("_Z1fIiQ" + std::string(100'000, 'J')));
  CHECK_FALSE(without_constraints("_Z1fIQ" + std::string(100'000, 'L')));
  bt::test::check_property([] {
    std::string name = constrained_names[bt::test::any_below(std::size(constrained_names))].first;
    for (int left = *rc::gen::inRange(1, 4); left > 0; --left) {
      name[bt::test::any_below(name.size())] = name[bt::test::any_below(name.size())];
    }
    name.resize(name.size() - bt::test::any_below(4));
    RC_ASSERT(without_constraints(name).value_or("").size() <= name.size());
  });
}

}  // namespace bt::symbols::test
