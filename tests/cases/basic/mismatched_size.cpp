// A 347-byte object is deleted through a 19-byte base that has no virtual destructor,
// so sized operator delete is told the wrong size.
// build: -std=c++17 -fsized-deallocation
// expect-leaked: 0 0
// expect-bad-frees: mismatched-size 1
// expect-frame: delete_through_base
struct Shape {
  char name[19];
};

struct Polygon : Shape {
  char corners[328];
};

Shape* volatile shape;

__attribute__((noinline)) void delete_through_base() {
  delete shape;  // site
  shape = nullptr;
}

int main() {
  shape = new Polygon();
  delete_through_base();
  return 0;
}
