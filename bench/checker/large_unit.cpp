// One of the ten units of a program with much debug information. Each leaks from a hundred different stacks.
#include <functional>
#include <map>
#include <regex>
#include <string>
#include <utility>
#include <vector>

namespace {

template <int Number>
struct Record {
  std::vector<std::pair<Record*, int>> links;
};

void* volatile sink;

template <int Number>
[[gnu::noinline]] void leak() {
  sink = new Record<Number>;
  sink = nullptr;
}

template <int... Numbers>
bool leak_all(std::integer_sequence<int, Numbers...> /*numbers*/) {
  for (const std::function<void()>& call : {std::function<void()>(leak<UNIT * 100 + Numbers>)...}) call();
  return std::regex_match("a", std::regex("a+"));
}

const bool leaked = leak_all(std::make_integer_sequence<int, 100>());

}  // namespace

#if UNIT == 0
int main() {}
#endif
