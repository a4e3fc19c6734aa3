// It ends by a system call of its own, as a Go program does.
// expect-unchecked: killed
int main(void) { __asm__ volatile("syscall" : : "a"(231), "D"(0)); }
