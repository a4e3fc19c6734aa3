#include "symbols/dwarf/image.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bt::symbols::dwarf {
namespace {

constexpr std::size_t largest_page = 64 << 10;
constexpr std::uint64_t largest_section = std::uint64_t{64} << 30;

constexpr std::size_t whole_pages(std::size_t size) { return (size + largest_page - 1) / largest_page * largest_page; }

}  // namespace

Image::Image(const MappedFile& file, const StoredSections& sections) {
  std::size_t size = whole_pages(file.bytes().size());
  std::array<std::size_t, section_names.size()> offsets{};
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const StoredSection& stored = sections[index];
    if (stored.size > largest_section) throw Error(fmt::format("{} is larger than 64 GiB", section_names[index]));
    if (stored.compression != Compression::none) {
      offsets[index] = size;
      size += whole_pages(stored.size + 1);  // A zero after the end stops a string that lacks its own.
    } else if (stored.size != 0) {
      offsets[index] = static_cast<std::size_t>(stored.bytes.data() - file.bytes().data());
    }
  }

  memory_ = map_zeroes(size + largest_page);
  file.map_at(memory_.get());
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const StoredSection& stored = sections[index];
    sections_[index] = {.stored = stored,
                        .start = memory_.get() + offsets[index],
                        .ready = stored.compression == Compression::none ? stored.size : 0};
  }
}

Bytes Image::prefix(Section section, std::uint64_t size) {
  Contents& contents = sections_[static_cast<std::size_t>(section)];
  size = std::min(size, contents.stored.size);
  if (contents.ready >= size) return {contents.start, size};

  const std::size_t goal = std::min<std::uint64_t>(whole_pages(size), contents.stored.size);
  try {
    if (!contents.inflater) contents.inflater = Inflater::create(contents.stored.compression, contents.stored.bytes);
    while (contents.ready < goal && !contents.corrupt) {
      const std::size_t read = contents.inflater->read({contents.start + contents.ready, goal - contents.ready});
      contents.ready += read;
      contents.corrupt = read == 0;
    }
    // One more read reaches the checksum, if the last stopped short of it.
    char beyond = 0;
    if (contents.ready == contents.stored.size) contents.corrupt |= contents.inflater->read({&beyond, 1}) != 0;
  } catch (const Error&) {
    contents.corrupt = true;
    contents.ready = 0;  // A checksum fails only at the end, and then all that was inflated before is invalid.
  }
  if (contents.corrupt) {
    throw Error(fmt::format("{} cannot be decompressed", section_names[static_cast<std::size_t>(section)]));
  }
  if (contents.ready == contents.stored.size) contents.inflater.reset();
  return {contents.start, size};
}

Bytes Image::whole(Section section) { return prefix(section, largest_section); }

Cursor Image::record(Section section, std::uint64_t offset) {
  constexpr std::uint64_t longest_length_field = 12;
  const auto at_record = [&](std::uint64_t length) {
    Cursor cursor(prefix(section, offset + longest_length_field + length));
    cursor.take(offset);
    return cursor;
  };
  Cursor cursor = at_record(at_record(0).initial_length());
  return cursor.part(cursor.initial_length());
}

std::uint64_t Image::end_of_record(Section section, std::uint64_t offset) {
  Cursor contents = record(section, offset);
  return static_cast<std::uint64_t>(contents.take(contents.remaining()).end() - prefix(section, 0).begin());
}

Dwarf* Image::handle() {
  if (handle_) return handle_->get();
  using enum Section;
  // libdw reads these at offsets that only it knows.
  for (const Section section : {abbrev, str, str_offsets, line_str, addr, ranges, rnglists, types}) whole(section);
  Sections all;
  std::ranges::transform(sections_, all.begin(), [](const Contents& one) { return Bytes(one.start, one.stored.size); });
  return handle_.emplace(all).get();
}

}  // namespace bt::symbols::dwarf
