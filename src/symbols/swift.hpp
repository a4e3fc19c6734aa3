// Swift's names, demangled by Swift's own library. That is loaded at the first such name, if it is installed.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bt::symbols {

inline constexpr std::string_view swift_advice =
    "Swift's names are not demangled. Where the symbols are read, install libswiftlang (Debian 13 and later), or put a "
    "Swift toolchain in PATH";

/// Whether the name has the form of one of Swift's manglings.
bool is_swift(std::string_view name);

/// Thread-safe, as is the next.
bool has_swift_demangler();

/// In atos's short form from a toolchain's libswiftDemangle, or else in the long form from the runtime, libswiftCore.
/// Nothing if neither is installed, or if it does not know the name.
std::optional<std::string> demangle_swift(std::string_view name);

}  // namespace bt::symbols
