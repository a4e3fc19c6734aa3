#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "symbols/file_source.hpp"
#include "symbols/resolver.hpp"

namespace bt::symbols::test {

using Path = std::filesystem::path;

/// A file that fixtures/build made.
Path built(const std::string& name);

/// The address that a fixture printed for a label.
Address probe(const std::string& fixture, const std::string& label);

/// `PATH:LINE` of the line marked `// @mark` in a fixture's source.
std::string marked(const std::string& source, const std::string& mark);

/// `PATH:LINE`.
std::string place(const Location& location);

std::string build_id_of(const Path& file);
std::string read_bytes(const Path& file);
void write_bytes(const Path& file, const std::string& bytes);

/// An empty directory in the build tree. Each call empties it again.
Path fresh_directory();

/// What a new resolver says of one address.
struct Lookup {
  InlineChain chain;
  std::string warning;
};
Lookup look_up(const Module& module, Address address, std::vector<std::string> debug_dirs = {});

/// The chain at a fixture's label, which must not be empty nor come with a warning.
InlineChain chain_at(const std::string& fixture, const std::string& label);

inline bool mentions(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

}  // namespace bt::symbols::test
