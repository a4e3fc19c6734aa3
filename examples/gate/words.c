#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char* copy_of(const char* text) {
  char* copy = strdup(text);
  if (copy == NULL) abort();
  return copy;
}

// The old leak: nobody frees the copy.
static int count(const char* text) {
  int words = 0;
  char* rest = copy_of(text);
  while (strsep(&rest, " ") != NULL) ++words;
  return words;
}

static void shout(const char* text) {
  char* loud = copy_of(text);
  for (char* letter = loud; *letter != '\0'; ++letter) *letter = (char)toupper((unsigned char)*letter);
  puts(loud);
  if (!NEW_LEAK) free(loud);
}

int main(int argc, char** argv) {
  if (argc == 3 && strcmp(argv[1], "count") == 0) {
    printf("%d words\n", count(argv[2]));
  } else if (argc == 3 && strcmp(argv[1], "shout") == 0) {
    shout(argv[2]);
  } else {
    fputs("usage: words count|shout TEXT\n", stderr);
    return 2;
  }
  return 0;
}
