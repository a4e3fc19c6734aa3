// Makes each fault that its arguments name. Its file and functions have the long names of real programs.
#include <fcntl.h>
#include <sys/mman.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

void* volatile lost;
void* kept;

extern void (*lose_in_namesake)();
extern void (*lose_in_overload)(std::size_t);

// namesake.cpp has others.
static void make_buffer() {
  lost = std::malloc(3000);
  lost = std::malloc(1000);
}

namespace database::pooling {

struct ConnectionPoolManager {
  static void release_connection_after_error(void* connection) { std::free(connection); }
  static void release_connection_at_shutdown(void* connection) { std::free(connection); }
};

}  // namespace database::pooling

static void free_twice() {
  using database::pooling::ConnectionPoolManager;
  void* connection = std::malloc(77);
  ConnectionPoolManager::release_connection_after_error(connection);
  ConnectionPoolManager::release_connection_at_shutdown(connection);
}

static void leak() {
  make_buffer();
  lose_in_namesake();
  lose_in_overload(2000);
}

static void write_at(long offset) {
  char* block = static_cast<char*>(std::malloc(40));
  block[offset] = 1;
  std::free(block);
}

static void overflow() { write_at(42); }

static void read_freed() {
  char* block = strdup("a name that is gone");
  std::free(block);
  lost = reinterpret_cast<void*>(block[5]);
}

static void leave_resources() {
  for (int i = 0; i < 2; ++i) open("/dev/null", O_RDONLY);
  lost = mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void make_temporaries() {
  for (int i = 0; i < 5000; ++i) std::free(std::malloc(100));
}

static void climb_to_peak() {
  std::vector<void*> blocks(2000);
  for (void*& block : blocks) block = std::memset(std::malloc(4000), 1, 4000);
  for (void* block : blocks) std::free(block);
}

static void crash() { *static_cast<volatile int*>(nullptr) = 1; }

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> faults{{"free-twice", free_twice},
                                                 {"leak", leak},
                                                 {"overflow", overflow},
                                                 {"read-freed", read_freed},
                                                 {"resources", leave_resources},
                                                 {"temporaries", make_temporaries},
                                                 {"peak", climb_to_peak},
                                                 {"keep", [] { kept = std::malloc(500); }},
                                                 {"crash", crash},
                                                 {"fail", [] { std::exit(3); }},
                                                 {"kill", [] { std::raise(SIGKILL); }}};
  for (int i = 1; i < count; ++i) faults.at(arguments[i])();
  lost = nullptr;
}
