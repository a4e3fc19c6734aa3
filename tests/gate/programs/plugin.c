#include <stdlib.h>

void* plugin_start(void) { return malloc(4096); }
