// Takes ownership of one block and hands back another.
#include <stdlib.h>

void* exchange(void* incoming) {
  void* outgoing = malloc(929);
  free(incoming);
  return outgoing;
}
