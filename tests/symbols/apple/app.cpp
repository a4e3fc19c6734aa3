// Built for iOS and macOS without an SDK, and never run. A comment `// @name` marks a line that tests expect.
volatile int till;
int shelves[8];

extern "C" [[gnu::noinline]] void stop() { till = 0; }  // @stop

namespace shop {

[[gnu::always_inline]] inline void weigh(int grams) {
  stop();  // @weigh
  till = grams;
}

[[gnu::noinline]] void add(int count) {
  for (int index = 0; index < count; ++index) shelves[index % 8] += till;
  weigh(count);  // @add
  till = 1;
}

}  // namespace shop

// What swiftc would call Shop.buy().
void buy() __asm__("_$s4Shop3buyyyF");
[[gnu::noinline]] void buy() { till = 2; }

[[gnu::noinline]] static void restock() { till = 3; }

int main(int count, char**) {
  shop::add(count);  // @main
  buy();
  restock();
}
