#include "symbols/build.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <span>

#include "symbols/elf_file.hpp"
#include "symbols/macho_file.hpp"

namespace bt::symbols {
namespace {

std::optional<Format> format_by_magic(Bytes start) {
  if (start.starts_with(ELFMAG)) return Format::elf;
  return MachOFile::has_magic(start) ? std::optional(Format::macho) : std::nullopt;
}

}  // namespace

std::string to_hex(Bytes bytes) {
  return fmt::format("{:02x}",
                     fmt::join(std::span(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()), ""));
}

std::optional<Format> format_of(const std::string& path) {
  try {
    return format_by_magic(MappedFile(path).bytes());
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
}

std::vector<Build> builds_in(const std::string& path) {
  const std::optional<Format> format = format_of(path);
  try {
    if (!format) throw Error("not an ELF or Mach-O file");
    if (format == Format::elf) return {ElfFile(path).build()};
    std::vector<Build> builds;
    for (const auto& slice : MachOFile::open_slices(path)) builds.push_back(slice->build());
    return builds;
  } catch (const Unsupported& error) {
    throw Unsupported(fmt::format("{}: {}", path, error.what()));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
}

std::optional<std::string> parse_build_id(std::string_view text) {
  std::string id;
  for (const char c : text) {
    if (c != '-') id += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return is_build_id(id) ? std::optional(id) : std::nullopt;
}

}  // namespace bt::symbols
