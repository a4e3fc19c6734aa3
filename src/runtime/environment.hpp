// The variables that bring the preload into a program, and keeping them in its children's environments.
#pragma once

#include <alloca.h>

#include <cstddef>
#include <span>
#include <string_view>

#include "os/text.hpp"

namespace bt::runtime {

/// To be called at the start, before the program can change anything.
void remember_environment();

/// One of the few variables that concern us, as it was at the start. Empty if it was not set; followed by a NUL.
std::string_view variable_at_start(std::string_view name);
/// Those that the reporter needs, ending in a null.
os::Vector<const char*> reporter_environment();

/// This library's path, absolute.
const char* preload_path();
/// Whether it came by LD_PRELOAD. Otherwise the program is linked with it.
bool was_preloaded();
/// Whether the parent process was started with it in LD_PRELOAD too. Under `run` that is never asked, and so false.
bool inherited_the_preload();

/// The environment for a new program: the one that the caller gave, with our variables put back.
class ChildEnvironment {
 public:
  /// If the child `can_load` the preload; otherwise it is taken out, since the loader would complain or give up.
  ChildEnvironment(char* const* given, bool can_load);

  bool can_load() const { return can_load_; }
  bool needs_changes() const { return needs_changes_; }
  /// An inner `run` has set it up, and will judge the child.
  bool is_for_another_run() const { return for_another_run_; }

  /// Calls `use` with it. It lies on the stack, since a child of vfork would leave anything else behind in its parent.
  auto with(auto&& use) const {
    if (!needs_changes_) return use(given_);
    return use(build({static_cast<char**>(alloca(words_needed_ * sizeof(char*))), words_needed_}));
  }

  /// The same changes as commands for a shell, which end in a semicolon.
  os::Text as_shell_commands() const;

 private:
  void for_each_change(auto&& visit) const;
  char* const* build(std::span<char*> room) const;

  char* const* given_;
  bool can_load_;
  bool for_another_run_ = false;
  bool needs_changes_ = false;
  std::size_t count_ = 0;
  std::size_t words_needed_ = 0;
};

/// `word` in single quotes.
os::Text shell_quoted(std::string_view word);

}  // namespace bt::runtime
