#include <iostream>
#include <map>
#include <regex>
#include <string>
int main() {
  std::map<std::string, int> m;
  m["a"] = std::regex_match("a", std::regex("a+"));
  std::cout << m.size();
}
