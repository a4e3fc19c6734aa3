// Takes memory, descriptors and threads in the ways that its arguments name, one after another.
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <backtrack/leak_scope.hpp>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <thread>
#include <vector>

constexpr std::size_t mib = 1 << 20;
char* volatile held[4];

extern "C" {

void* for_request(std::size_t size) { return std::memset(std::malloc(size), 1, size); }
void* for_scratch() { return std::malloc(10); }
void* for_cache(std::size_t size) { return std::memset(std::malloc(size), 1, size); }

void spike() {
  std::vector<void*> blocks(1000);
  for (void*& block : blocks) block = for_request(8000);
  for (void* block : blocks) std::free(block);
}

void churn() {
  for (int i = 0; i < 5000; ++i) std::free(for_scratch());
}

void cache() { held[0] = static_cast<char*>(for_cache(mib)); }

/// Each thread frees what its neighbour allocated, once all have theirs.
void spike_in_threads() {
  static void* blocks[4][1000];
  std::barrier all_are_there(4);
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      for (void*& block : blocks[t]) block = for_request(8000);
      all_are_there.arrive_and_wait();
      for (void* block : blocks[(t + 1) % 4]) std::free(block);
      churn();
    });
  }
}

void fragment() {
  static void* blocks[200'000];
  for (void*& block : blocks) block = for_cache(200);
  for (int i = 0; i < 200'000; ++i) {
    if (i % 10 != 0) std::free(blocks[i]);
  }
}

char* map_pages(std::size_t size) {
  return static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
void reserve() { held[1] = map_pages(1024 * mib); }
void map() { std::memset(held[1] = map_pages(8 * mib), 1, 8 * mib); }
void punch() { munmap(held[1] + 2 * mib, 4 * mib); }
void remap() {
  std::memset(held[1] = static_cast<char*>(mremap(held[1], 8 * mib, 12 * mib, MREMAP_MAYMOVE)), 1, 12 * mib);
}
void unmap() { munmap(held[1], 8 * mib); }
void move_break() { std::memset(held[2] = static_cast<char*>(sbrk(4 * mib)), 1, 4 * mib); }
void lose_mapping() { map_pages(mib)[0] = 1; }

void leave_file() { std::fopen("/dev/null", "r"); }
void leave_directory() { held[3] = reinterpret_cast<char*>(opendir("/dev")); }
void leave_stream() { held[2] = reinterpret_cast<char*>(new std::ifstream("/dev/zero")); }
void leave_socket() { socket(AF_UNIX, SOCK_STREAM, 0); }
void leave_unseen() { syscall(SYS_eventfd2, 0, 0); }
void close_all_ways() {
  std::fclose(std::fopen("/dev/null", "r"));
  closedir(opendir("/dev"));
  const std::ifstream stream("/dev/zero");
  syscall(SYS_close, open("/dev/null", O_RDONLY));
  const int spare = open("/dev/null", O_RDONLY);
  dup2(spare, 0);
  close_range(spare, spare, 0);
}

void* tell_id(void* id) {
  *static_cast<volatile pid_t*>(id) = gettid();
  return nullptr;
}
pthread_t run_thread_to_its_end() {
  volatile pid_t id = 0;
  pthread_t thread;
  pthread_create(&thread, nullptr, tell_id, const_cast<pid_t*>(&id));
  while (id == 0 || tgkill(getpid(), id, 0) == 0) usleep(100);
  return thread;
}
void leave_thread() { run_thread_to_its_end(); }
void end_threads_well() {
  pthread_join(run_thread_to_its_end(), nullptr);
  pthread_detach(run_thread_to_its_end());
  std::thread(pause).detach();
}

void cancel_an_open() {
  mkfifo("fifo", 0600);
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void*) { return open("fifo", O_RDONLY), static_cast<void*>(nullptr); }, nullptr);
  usleep(20'000);
  pthread_cancel(thread);
  void* result = nullptr;
  pthread_join(thread, &result);
  std::puts(result == PTHREAD_CANCELED ? "cancelled" : "returned");
}

void go_on_in_child() {
  if (fork() == 0) return;
  wait(nullptr);
  _exit(0);
}

void print() { std::cout << "text" << std::endl; }
}

#define STEP(function) {#function, function}
int main(int, char** words) {
  static constexpr std::pair<std::string_view, void (*)()> steps[]{
      STEP(spike),          STEP(churn),           STEP(cache),         STEP(spike_in_threads),
      STEP(fragment),       STEP(reserve),         STEP(map),           STEP(punch),
      STEP(remap),          STEP(unmap),           STEP(move_break),    STEP(lose_mapping),
      STEP(leave_file),     STEP(leave_directory), STEP(leave_stream),  STEP(leave_socket),
      STEP(leave_unseen),   STEP(close_all_ways),  STEP(leave_thread),  STEP(end_threads_well),
      STEP(cancel_an_open), STEP(print),           STEP(go_on_in_child)};
  while (const char* word = *++words) {
    const bool is_a_test = *word == '?';
    if (*word == '@') backtrack_snapshot(word + 1);
    for (const auto& [name, step] : steps) {
      if (name == word) step();
      if (is_a_test && name == word + 1) std::printf("%s: %s\n", word + 1, backtrack::find_leaks(step).c_str());
    }
  }
}
