#pragma once

#include <string>
#include <vector>

namespace bt::posix {

/// Starts this executable again in a new session, with `input` as standard input and no other descriptor of ours.
/// Nobody waits for it, and a failure is not reported.
void spawn_self_detached(std::vector<std::string> words, int input);

}  // namespace bt::posix
