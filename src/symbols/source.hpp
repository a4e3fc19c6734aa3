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

/// A virtual address of an ELF file, or an offset from the start of a Mach-O file's __TEXT segment. For a return
/// address, the caller steps back into the call first.
using Address = std::uint64_t;

enum class Format : std::uint8_t { elf, macho };

/// Whose reading of a line table is wanted. They differ only for Mach-O.
enum class LineRule : std::uint8_t {
  llvm,  ///< Of several rows at one address, the last.
  atos,  ///< The first; and code that the table skips inside a function keeps the line before it.
};

/// How much is known of a module, from least to most.
enum class Detail : std::uint8_t { exports, symbols, some_lines, lines };

/// An executable or shared library, as the process that loaded it knew it.
struct Module {
  std::string path;
  std::string build_id;  ///< Or Mach-O's UUID. Lower-case hex. If empty, the file at `path` is taken on trust.
  Format format = Format::elf;
  LineRule line_rule = LineRule::llvm;

  friend auto operator<=>(const Module&, const Module&) = default;
};

/// One function at an address. What is unknown is empty or 0. The text is the file's own: it may hold any bytes.
struct Location {
  std::string function;      ///< Demangled and qualified. C++ names have their parameters, where the file gives them.
  std::string linkage_name;  ///< Mangled, for C++ and Rust. Where the file has no such name, the same as `function`.
  std::string file;          ///< Normalised, and absolute unless the build recorded a relative directory.
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  bool inlined = false;             ///< Inlined into the next location of the chain.
  std::uint32_t discriminator = 0;  ///< Tells apart the branches of one line.
  std::uint32_t scope_length = 0;   ///< Where `linkage_name` only repeats `function`, how much of it is `a::b::`.
  Address start = 0;                ///< Unless inlined, where this piece of the function begins.
  /// Only for Swift, whose `function` depends on what is installed: DWARF's name by itself, or else the mangled one.
  std::string swift_name;
  bool lacks_demangler = false;  ///< Swift's library would have given a better name.

  friend bool operator==(const Location&, const Location&) = default;
};

/// The functions at one address, innermost first. Empty if nothing is known of the address.
using InlineChain = std::vector<Location>;

inline bool lacks_demangler(std::span<const InlineChain> chains) {
  return std::ranges::any_of(
      chains, [](const InlineChain& chain) { return std::ranges::any_of(chain, &Location::lacks_demangler); });
}

/// A global or static variable.
struct Variable {
  std::string name;  ///< Demangled.
  Address start = 0;
  std::uint64_t size = 0;

  friend bool operator==(const Variable&, const Variable&) = default;
};

/// Whether `id` is lower-case hex of a plausible length, and so is safe in a file's name or a key.
inline bool is_build_id(const std::string& id) {
  return id.size() > 2 && id.size() <= 128 && id.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Symbols that cannot be read. The message is one line that names the file and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file that may well be sound, but is of a kind that is not read.
class Unsupported : public Error {
 public:
  using Error::Error;
};

/// Why a module has fewer names than it might. Each entry names a file and a cause.
using Problems = std::vector<std::string>;

/// Adds a problem unless it is known. A broken file tends to be broken throughout, so only the first few are kept.
inline void note(Problems& problems, const std::string& problem) {
  if (problems.size() < 3 && std::ranges::find(problems, problem) == problems.end()) problems.push_back(problem);
}

inline std::string one_line(const Problems& problems) {
  std::string line;
  for (const std::string& problem : problems) line += (line.empty() ? "" : "; ") + problem;
  return line;
}

/// The symbols of one module. Lookups come in batches, so that a remote store needs one round trip. One thread at a
/// time.
class ModuleSymbols {
 public:
  virtual ~ModuleSymbols() = default;

  /// Anything less than `lines` is a reason to look further.
  virtual Detail detail() const { return Detail::lines; }

  /// One chain for each address, in order. May throw Error.
  virtual std::vector<InlineChain> find_code(std::span<const Address> addresses, Problems& problems) = 0;

  /// The variable that covers each address, in order. May throw Error.
  virtual std::vector<std::optional<Variable>> find_data(std::span<const Address> addresses, Problems& problems) = 0;
};

/// What is asked of one module.
struct Query {
  Module module;
  std::vector<Address> code;
  std::vector<Address> data;
};

/// A place where the symbols of modules may be found.
class Source {
 public:
  virtual ~Source() = default;

  /// Says what is about to be asked, so that a remote store needs one round trip for all the modules.
  virtual void expect(std::span<const Query> /*queries*/) {}

  /// The module's symbols, or null if they are not here. Called from several threads at once. May throw Error.
  virtual std::unique_ptr<ModuleSymbols> open(const Module& module, Problems& problems) = 0;
};

}  // namespace bt::symbols
