// It may write no byte to any file, and would be killed for trying.
// expect-unchecked: write-failed
#define _GNU_SOURCE
#include <sys/resource.h>

#include "../check.h"

int main(void) { CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0); }
