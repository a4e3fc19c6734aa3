// What can be told of a program from its file, when it never told anything itself.
#pragma once

#include <filesystem>
#include <string>

#include "snapshot/vocabulary.hpp"

namespace bt::run {

/// The absolute path that execvp would run for `name`, or `name` itself if there is none.
std::filesystem::path find_program(const std::string& name);

/// Why the preload did not start in this program, or in the interpreter that its #! line names.
snapshot::Unchecked why_not_loaded(std::filesystem::path executable);

}  // namespace bt::run
