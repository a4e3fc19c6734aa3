// Each call here is followed by an instruction of another line, or of another function, and the fault is at a
// function's very first. So a frame that is stepped back from too little or too far gets a wrong name.
#include <stdlib.h>

#define FUNCTION __attribute__((noipa))

void* volatile kept;

FUNCTION int load(const int* freed) { return *freed; }

FUNCTION __attribute__((noreturn)) void lose_and_end(void) {
  kept = malloc(77);
  kept = NULL;
  exit(0);
}

FUNCTION __attribute__((noreturn)) void end(void) { lose_and_end(); }

int main(void) {
  kept = malloc(8);
  free(kept);
  load(kept);
  end();
}
