// shapes KIND COUNT: ends with COUNT of something, and prints the CPU seconds that it has used by then.
//   list, tree, array   reachable blocks
//   stacks              reachable blocks, each from a stack of its own
//   leaks               lost blocks, likewise
//   processes           children that do nothing, each started by fork and exec
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct node {
  struct node *left, *right;
};

void* volatile root;

static struct node* join(struct node* left, struct node* right) {
  struct node* node = malloc(sizeof *node);
  *node = (struct node){left, right};
  return node;
}

// Inlined into itself, it would give every block a stack of its own.
__attribute__((noipa)) static struct node* tree(long count) {
  return count == 0 ? NULL : join(tree(count / 2), tree((count - 1) / 2));
}

// Each pair of bits in `path` chooses one of four call sites. The sums keep the compiler from merging them.
__attribute__((noipa)) static void* allocate_down(long path, int levels) {
  void* volatile block;
  if (levels == 0) return block = calloc(1, 48);
  if (path % 4 == 0) block = (char*)allocate_down(path / 4, levels - 1) + 0;
  if (path % 4 == 1) block = (char*)allocate_down(path / 4, levels - 1) + 1;
  if (path % 4 == 2) block = (char*)allocate_down(path / 4, levels - 1) + 2;
  if (path % 4 == 3) block = (char*)allocate_down(path / 4, levels - 1) + 3;
  return block;
}

int main(int argc, char** argv) {
  if (argc < 3) return 0;
  const char* kind = argv[1];
  const long count = atol(argv[2]);
  void** all = strcmp(kind, "array") == 0 || strcmp(kind, "stacks") == 0 ? root = calloc(count, sizeof(void*)) : NULL;
  if (strcmp(kind, "tree") == 0) root = tree(count);
  for (long i = 0; i < count; i++) {
    if (kind[0] == 'a') all[i] = join(NULL, NULL);
    if (kind[0] == 's') all[i] = allocate_down(i, 11);
    if (kind[0] == 'l' && kind[1] == 'i') root = join(root, NULL);
    if (kind[0] == 'l' && kind[1] == 'e') allocate_down(i, 11);
    if (kind[0] == 'p' && (fork() != 0 ? wait(NULL) : execl(argv[0], argv[0], NULL)) < 0) return 1;
  }
  printf("%f\n", (double)clock() / CLOCKS_PER_SEC);
}
