// A library with a libstdc++ of its own, whose blocks the program deletes. With an argument, it does so wrongly.
int* make_one();
int* make_many();
void* make_raw();

#ifdef LIBRARY
int* make_one() { return new int; }
int* make_many() { return new int[4]; }
void* make_raw() { return __builtin_malloc(4); }
#else
int main(int argc, char**) {
  delete make_one();
  delete[] make_many();
  if (argc > 1) delete static_cast<int*>(make_raw());
}
#endif
