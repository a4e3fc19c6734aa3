// A code base with old leaks, of the kinds that optimisers disguise. An argument makes one more line leak.
#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#define APART __attribute__((noinline))
#define JOIN(a, b) a##b
#define NUMBERED_TEST(n)                                 \
  static void JOIN(TEST_, n)();                          \
  static int JOIN(ADDED_, n) = add_test(JOIN(TEST_, n)); \
  static void JOIN(TEST_, n)()
#define TEST NUMBERED_TEST(__COUNTER__)

void* volatile sink;
volatile int three = 3;
const char* added = "";
void (*tests[32])();
int test_count;

static int add_test(void (*test)()) {
  tests[test_count] = test;
  return ++test_count;
}
static bool adds(const char* leak) { return std::strcmp(added, leak) == 0; }
static void lose(void* block) {
  sink = block;
  sink = nullptr;
}

APART void* xmalloc(std::size_t size) { return std::malloc(size); }
APART void* make_buffer(std::size_t size) { return xmalloc(size + 1); }
APART void release(void* block) { std::free(block); }

APART void read_config() {
  if (adds("line-above")) lose(xmalloc(101));
  lose(xmalloc(11));
  if (adds("line-below")) lose(xmalloc(102));
  if (adds("direct")) lose(std::malloc(103));
}
APART void read_header() { lose(make_buffer(11)); }
APART void read_footer() { lose(xmalloc(104)); }
APART void twin_one() { lose(strdup(added)); }
APART void twin_two() { lose(strdup(added)); }

APART void descend(int levels) {
  if (levels == 0) return lose(xmalloc(13));
  descend(levels - 1);
  sink = nullptr;
}

namespace shop {
struct Session {
  explicit Session(const char* user) : name(60, *user) { history.push_back(name); }
  std::string name;
  std::vector<std::string> history;
};

template <class Item>
struct Pool {
  void grow() { lose(new Item[three]); }
};

struct Node {
  std::shared_ptr<Node> next;
};
}  // namespace shop

namespace {
struct Registry {
  Registry() { lose(std::calloc(1, 14)); }
} registry;
}  // namespace

#ifdef INSERTED_TEST
TEST {
  release(make_buffer(5));
  [] { sink = nullptr; }();
}
#endif
TEST { read_config(); }
TEST {
  read_header();
  if (adds("caller")) read_footer();
}
TEST { lose(new shop::Session("ada")); }
TEST { shop::Pool<double>().grow(); }
TEST {
  for (int i = 0; i < 4; ++i) lose(make_buffer(14));
}
TEST {
  const std::function<void()> task = [] { lose(new long); };
  task();
}
TEST {
  std::thread([] { lose(xmalloc(16)); }).join();
}
static void* start_worker(void*) { return xmalloc(18); }
TEST {
  pthread_t worker;
  if (pthread_create(&worker, nullptr, start_worker, nullptr) == 0) pthread_join(worker, nullptr);
  // Its stack is used again, and with it the place of its result.
  std::thread([] {}).join();
}
TEST {
  auto node = std::make_shared<shop::Node>();
  node->next = node;
  lose(node.get());
}
TEST { descend(three); }
TEST {
  twin_one();
  twin_two();
  sink = nullptr;
}
TEST { lose(new std::map<int, std::string>{{1, std::string(40, 'x')}}); }
TEST {
  void* block = xmalloc(17);
  release(block);
  release(block);
  if (adds("bad-free")) release(block);
  sink = nullptr;
}

int main(int argc, char** argv) {
  if (argc > 1) added = argv[1];
  for (int i = 0; i < test_count; ++i) tests[i]();
  return adds("failure") ? 1 : 0;
}
