#include "symbols/swift.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <sstream>
#include <vector>

namespace bt::symbols {
namespace {

namespace fs = std::filesystem;

/// The `lib` of each toolchain in PATH, and then of those that Debian installs.
std::vector<fs::path> swift_library_directories() {
  std::vector<fs::path> directories;
  std::error_code error;
  const char* path = ::secure_getenv("PATH");
  std::istringstream entries(path != nullptr ? path : "");
  for (std::string entry; std::getline(entries, entry, ':');) {
    const fs::path program = entry.starts_with('/') ? fs::canonical(entry + "/swift", error) : fs::path();
    if (!program.empty()) directories.push_back(program.parent_path().parent_path() / "lib");
  }
  const fs::path debian = "/usr/libexec/swift";
  directories.push_back(debian / "lib");
  for (fs::directory_iterator version(debian, error), end; version != end; version.increment(error)) {
    directories.push_back(version->path() / "lib");
  }
  return directories;
}

/// A function of the first `library` that the loader finds by itself, or that is in `below` one of `directories`.
template <class Function>
Function* load_swift_function(const char* function, const char* library, const char* below,
                              const std::vector<fs::path>& directories) {
  void* handle = ::dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  for (const fs::path& directory : directories) {
    if (handle == nullptr) handle = ::dlopen((directory / below / library).c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
  return handle != nullptr ? reinterpret_cast<Function*>(::dlsym(handle, function)) : nullptr;
}

/// At most one of the two is set.
struct SwiftDemangler {
  /// Returns the length that the whole text has, or 0.
  using Short = std::size_t(const char* name, char* text, std::size_t room);
  /// With no `text`, returns one from malloc, or null.
  using Long = char*(const char* name, std::size_t size, char* text, std::size_t* room, std::uint32_t flags);

  SwiftDemangler() {
    const std::vector<fs::path> directories = swift_library_directories();
    to_short =
        load_swift_function<Short>("swift_demangle_getSimplifiedDemangledName", "libswiftDemangle.so", "", directories);
    if (!to_short) to_long = load_swift_function<Long>("swift_demangle", "libswiftCore.so", "swift/linux", directories);
  }

  Short* to_short = nullptr;
  Long* to_long = nullptr;
};

const SwiftDemangler& swift_demangler() {
  static const SwiftDemangler loaded;
  return loaded;
}

/// Up to Swift 3: `_T`, some letters for the kind of entity, and then a module, such as `4Shop` or the standard `s`.
/// C has names that start with `_T` too, as libtiff's `_TIFFmalloc`.
bool is_early_swift(std::string_view name) {
  if (!name.starts_with("_T") || name.starts_with("_TIFF")) return false;
  const std::size_t module = name.find_first_of("0123456789");
  return name.size() > 3 && std::string_view("0FMPTWZtvw").find(name[2]) != std::string_view::npos &&
         module != std::string_view::npos && name.find_first_not_of("0123456789", module) != std::string_view::npos;
}

}  // namespace

bool is_swift(std::string_view name) {
  if (name.starts_with("_$")) name.remove_prefix(1);
  return name.starts_with("$s") || name.starts_with("$S") || name.starts_with("$e") || is_early_swift(name);
}

bool has_swift_demangler() { return swift_demangler().to_short || swift_demangler().to_long; }

std::optional<std::string> demangle_swift(std::string_view name) {
  // The library recurses, and takes a control character for a pointer into the image that the name came from.
  constexpr std::size_t longest = 4096;
  if (name.size() > longest || std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == 0xff; })) {
    return std::nullopt;
  }
  const SwiftDemangler& demangler = swift_demangler();
  const std::string mangled(name);
  std::string text;
  if (demangler.to_short) {
    text.resize(longest);
    text.resize(std::min(demangler.to_short(mangled.c_str(), text.data(), text.size()), longest - 1));
  } else if (demangler.to_long) {
    const std::unique_ptr<char, decltype(&std::free)> made(
        demangler.to_long(mangled.c_str(), mangled.size(), nullptr, nullptr, 0), std::free);
    if (made) text = made.get();
  }
  return text.empty() || text == name ? std::nullopt : std::optional(text);
}

}  // namespace bt::symbols
