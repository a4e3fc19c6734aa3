// The only pointer to a buffer is its stream's, which forgets it in the last flush.
// expect-leaked: 0 0
// expect-stdout: buffered
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  setvbuf(stdout, malloc(65536), _IOFBF, 65536);
  puts("buffered");
}
