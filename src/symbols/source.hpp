// What a lookup answers, and the two interfaces behind it. Debug files implement them here; an index or a service can
// too.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace bt::symbols {

/// A virtual address of a module's file. For a return address, the caller steps back into the call first.
using Address = std::uint64_t;

/// An executable or shared library, as the process that loaded it knew it.
struct Module {
  std::string path;
  std::string build_id;  ///< Lower-case hex. If empty, the file at `path` is taken on trust.

  friend auto operator<=>(const Module&, const Module&) = default;
};

/// One function at an address. What is unknown is empty or 0. The text is the file's own: it may hold any bytes.
struct Location {
  std::string function;      ///< Demangled and qualified. C++ names have their parameters, where the file gives them.
  std::string linkage_name;  ///< Mangled, for C++ and Rust. Where the file has no such name, the same as `function`.
  std::string file;          ///< Normalised, and absolute unless the build recorded a relative directory.
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  bool inlined = false;  ///< Inlined into the next location of the chain.

  friend bool operator==(const Location&, const Location&) = default;
};

/// The functions at one address, innermost first. Empty if nothing is known of the address.
using InlineChain = std::vector<Location>;

/// A global or static variable.
struct Variable {
  std::string name;  ///< Demangled.
  Address start = 0;
  std::uint64_t size = 0;

  friend bool operator==(const Variable&, const Variable&) = default;
};

/// Symbols that cannot be read. The message is one line that names the file and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Why a module has fewer names than it might. Each entry names a file and a cause.
using Problems = std::vector<std::string>;

/// Adds a problem unless it is known. A broken file tends to be broken throughout, so only the first few are kept.
inline void note(Problems& problems, const std::string& problem) {
  if (problems.size() < 3 && std::ranges::find(problems, problem) == problems.end()) problems.push_back(problem);
}

/// The symbols of one module. Lookups come in batches, so that a remote store needs one round trip. One thread at a
/// time.
class ModuleSymbols {
 public:
  virtual ~ModuleSymbols() = default;

  /// One chain for each address, in order. May throw Error.
  virtual std::vector<InlineChain> find_code(std::span<const Address> addresses, Problems& problems) = 0;

  /// The variable that covers each address, in order. May throw Error.
  virtual std::vector<std::optional<Variable>> find_data(std::span<const Address> addresses, Problems& problems) = 0;
};

/// A place where the symbols of modules may be found.
class Source {
 public:
  virtual ~Source() = default;

  /// The module's symbols, or null if they are not here. Called from several threads at once. May throw Error.
  virtual std::unique_ptr<ModuleSymbols> open(const Module& module, Problems& problems) = 0;
};

}  // namespace bt::symbols
