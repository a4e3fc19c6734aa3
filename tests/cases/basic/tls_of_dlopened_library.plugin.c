// Keeps a per-thread cache in a thread-local area too large for the static TLS reserve.
#include <stdlib.h>

static __thread void* volatile slots[1024];

void fill_cache(size_t size) { slots[700] = malloc(size); }
