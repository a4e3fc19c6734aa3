// Template-heavy code for the arm64 dSYM: most of it is inlined several levels deep.
#include <algorithm>
#include <deque>
#include <map>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

std::vector<std::string> commonest_matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  std::unordered_map<std::string, int> counts;
  for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end; ++match) {
    ++counts[match->str()];
  }
  std::map<int, std::deque<std::string>, std::greater<>> by_count;
  for (const auto& [word, count] : counts) by_count[count].push_front(word);

  std::vector<std::string> words;
  for (auto& [count, group] : by_count) {
    std::stable_sort(group.begin(), group.end());
    words.insert(words.end(), group.begin(), group.end());
  }
  return words;
}

int main(int, char** argv) { return static_cast<int>(commonest_matches(argv[1], argv[2]).size()); }
