// Built for iOS and macOS without an SDK, and never run. A comment `// @name` marks a line that tests expect.
volatile int till;
int shelves[8];

extern "C" [[gnu::noinline]] void stop() { till = 0; }  // @stop

// Its first instruction has two rows in the line table, as in a function with no prologue: this line, and line 1000.
extern "C" [[gnu::naked]] void fault() { __asm__(".loc 1 1000\n ret"); }  // @opening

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

// What swiftc makes of the method buy() of the class Cart, in the module Shop.
namespace Shop {
struct Cart {
  static void buy() __asm__("_$s4Shop4CartC3buyyyF");
};
[[gnu::noinline]] void Cart::buy() { till = 2; }
}  // namespace Shop

[[gnu::noinline]] static void restock() { till = 3; }

int main(int count, char**) {
  shop::add(count);  // @main
  Shop::Cart::buy();
  restock();
}
