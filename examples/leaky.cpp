#include <cstdlib>
#include <string>

struct Session {
  std::string user;
};

Session* open_session(const char* user) { return new Session{user}; }

int main() {
  for (int i = 0; i < 3; ++i) open_session("a user with a rather long name");

  void* buffer = std::malloc(77);
  std::free(buffer);
  std::free(buffer);
}
