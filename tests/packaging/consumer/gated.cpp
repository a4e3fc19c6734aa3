#include <cstring>

int main() { return strdup("gated")[0] == 'g' ? 0 : 1; }
