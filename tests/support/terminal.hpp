#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace bt::test {

/// A real pseudo-terminal, from the side of the person at it. Give `path()` to a Command.
class Terminal {
 public:
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { hang_up(); }

  std::filesystem::path path() const;
  void type(std::string_view keys) const;
  /// Waits for `text` to appear after what earlier calls matched. Throws, with all that was shown, if it never does.
  void expect(std::string_view text);
  /// All that was shown up to the last `expect`, and maybe more.
  const std::string& shown() const { return shown_; }
  void hang_up();

 private:
  int master_;
  std::string shown_;
  std::size_t matched_ = 0;
};

}  // namespace bt::test
