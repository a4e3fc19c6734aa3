#include "gate/generated_program.hpp"

#include <array>
#include <random>
#include <string_view>

namespace bt::test {
namespace {

/// In the text, `@` is a name of its own, `^` the function's attributes, and `BODY` the statement that it runs.
struct Link {
  std::string_view definition;
  std::string_view call;
};

constexpr auto links = std::to_array<Link>({
    {"^ void @() { BODY }", "@();"},
    {"static ^ void @(int n) { if (n) { BODY } }", "@(7);"},
    {"extern \"C\" { ^ void @() { BODY } }", "@();"},
    {"namespace { ^ void @() { BODY } }", "@();"},
    {"struct @ { ^ @() { BODY } };", "{ @ made; }"},
    {"struct @ { ^ ~@() { BODY } };", "{ @ made; }"},
    {"struct @ { @(int); ~@(); }; @::@(int) { BODY } @::~@() {}", "{ @ made(1); }"},
    {"struct @ { ~@(); }; @::~@() { BODY }", "{ @ made; }"},
    {"namespace { struct @ { ^ @() { BODY } }; }", "{ @ made; }"},
    {"struct @b { ^ @b() { BODY } }; struct @ : @b { ^ @() { ++count; } };", "{ @ made; }"},
    {"struct @ : virtual Base { ^ @() { BODY } };", "{ @ made; }"},
    {"struct @b { ^ @b(int) { BODY } }; struct @ : @b { using @b::@b; };", "{ @ made(1); }"},
    {"struct @ : Base { ^ ~@() override { BODY } };", "delete hidden<Base>(new @);"},
    {"struct @ : Other, Base { ^ void run() override { BODY } };", "{ @ made; hidden<Base>(&made)->run(); }"},
    {"template <class T> struct @ { template <class U> ^ @(U*) { BODY } };", "{ @<Other> made(&count); }"},
    {"template <class T> struct @ { ^ ~@() { BODY } };", "{ @<@<int>> made; }"},
    {"namespace zoo { template <class T, int N> ^ T @(T value) { BODY return value; } }", "zoo::@<long, 3>(1);"},
    {"struct @ { ^ void operator()(int) const { BODY } };", "@()(1);"},
    {"struct @ { ^ bool operator<(int) const { BODY return true; } };", "count = @() < 1;"},
    {"struct @ { template <class T> ^ void operator<<(T) { BODY } };", "@() << 1;"},
    {"struct @ { ^ operator const char*() { BODY return nullptr; } };", "count = !static_cast<const char*>(@());"},
    {"struct @ { [[gnu::abi_tag(\"v2\")]] ^ static void tagged() { BODY } };", "@::tagged();"},
    {"", "[] { BODY }();"},
    {"", "[](auto) __attribute__((noinline)) { BODY }(1);"},
    {"", "{ void (*volatile call)() = [] { BODY }; call(); }"},
    {"", "{ struct @ { static void local() { BODY } }; @::local(); }"},
    {"auto @ = [](int) { BODY };", "@(1);"},
    {"std::function<void(int)> @ = [](int) { BODY };", "@(1);"},
    {"", "{ std::function<void()> call = [] { BODY }; (*hidden(&call))(); }"},
});

constexpr auto attributes = std::to_array<std::string_view>(
    {"", "inline", "__attribute__((noinline))", "__attribute__((always_inline)) inline"});

/// `@` is the size.
constexpr auto allocations = std::to_array<std::string_view>(
    {"malloc(@)", "calloc(1, @)", "realloc(nothing, @)", "realloc(hidden(malloc(1)), @)", "new char[@]", "new Sized<@>",
     "new (std::nothrow) Sized<@>", "aligned_alloc(64, 64 * @)", "strndup(hidden(text), @)"});

constexpr std::string_view prelude = R"(#include <cstdlib>
#include <cstring>
#include <functional>
void *volatile sink, *volatile nothing;
volatile int count;
char text[] = "text";
template <class T> T* hidden(T* pointer) { asm volatile("" : "+r"(pointer)); return pointer; }
template <int N> struct Sized { char bytes[N]; };
struct Base { virtual ~Base() {} virtual void run() {} };
struct Other { virtual void other() {} };
)";

std::string with(std::string_view text, std::string_view mark, std::string_view value) {
  std::string result(text);
  for (std::size_t at = 0; (at = result.find(mark, at)) != std::string::npos; at += value.size()) {
    result.replace(at, mark.size(), value);
  }
  return result;
}

}  // namespace

std::string generated_program(std::uint32_t seed, int chains) {
  std::mt19937 random(seed);
  const auto any_of = [&](const auto& choices) { return choices[random() % choices.size()]; };
  std::string source(prelude);
  std::string calls;
  for (int chain = 0; chain < chains; ++chain) {
    std::string statement =
        "sink = " + with(any_of(allocations), "@", std::to_string(100 + chain)) + "; sink = nullptr;";
    for (auto left = 1 + random() % 3; left > 0; --left) {
      const Link link = any_of(links);
      const std::string_view attribute = any_of(attributes);
      const auto filled = [&](std::string_view text) {
        const std::string name = "c" + std::to_string(chain) + "_" + std::to_string(left);
        return with(with(with(text, "@", name), "^", attribute), "BODY", "\n" + statement + " ++count;\n");
      };
      source += filled(link.definition) + '\n';
      statement = filled(link.call);
    }
    calls += statement + '\n';
  }
  return source + "int main() {\n" + calls + "}\n";
}

}  // namespace bt::test
