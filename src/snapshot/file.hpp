// Snapshots as bytes. docs/formats.md describes the format.
#pragma once

#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/snapshot.hpp"

namespace bt::snapshot {

/// The bytes are cut, damaged, foreign or too new. The message is one line that names the cause.
struct FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string encode(const Snapshot& snapshot);

/// Reads one snapshot, or several that stand end to end. Throws FormatError.
std::vector<Snapshot> decode(std::string_view bytes);

/// Like `decode`, with the path in the error's message. Throws std::system_error if the file cannot be read.
std::vector<Snapshot> read_file(const std::filesystem::path& path);

/// The records that the processes of a run appended to one file, in the order of writing.
struct Journal {
  std::vector<Snapshot> records;
  std::size_t torn = 0;  ///< Records that were cut short, by a full disk or a kill, and are left out.
};

Journal decode_journal(std::string_view bytes);

}  // namespace bt::snapshot
