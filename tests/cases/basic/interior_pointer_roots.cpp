// Blocks are held only by pointers into their middle: past a new[] cookie, at a second
// base class, at an embedded list link, and at the last byte of a large buffer.
// expect-leaked: 0 0
#include <cstdlib>

#include "../scrub.h"

volatile int destroyed;

struct Cell {
  ~Cell() { destroyed = 1; }
  char text[13];
};

struct Reader {
  virtual ~Reader() {}
  long position = 0;
};

struct Writer {
  virtual ~Writer() {}
  long written = 0;
};

struct Stream : Reader, Writer {};

struct Job {
  char name[72];
  void* link;
  void* payload;
};

Cell* volatile cells;
Writer* volatile writer;
void** volatile queue;
char* volatile last_byte;

__attribute__((noinline)) void build() {
  cells = new Cell[7];
  writer = new Stream;
  Job* job = new Job();
  job->payload = std::malloc(613);
  queue = &job->link;
  last_byte = static_cast<char*>(std::malloc(3000017)) + 3000016;
}

int main() {
  build();
  scrub();
  return 0;
}
