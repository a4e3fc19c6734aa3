// It names nothing that the preload defines: the C library allocates for it.
#include <backtrack/runtime.h>
#include <string.h>

int main() { return backtrack_is_active() && strdup("eleven now")[0] == 'e' ? 0 : 1; }
