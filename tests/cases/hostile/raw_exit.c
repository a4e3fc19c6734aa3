// It ends by a system call of its own, as a Go program does.
// expect-unchecked: killed
#include "../../support/cpu.h"

int main(void) { raw_call(SYS_exit_group, 0, 0, 0, 0); }
