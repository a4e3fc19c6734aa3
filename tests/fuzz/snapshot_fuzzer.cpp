#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

#include "run/replay.hpp"
#include "snapshot/file.hpp"
#include "snapshot/schema.hpp"

namespace {

using namespace bt::snapshot;

/// Puts a true header before each piece of the input: no fuzzer guesses a checksum.
std::string with_headers(std::string_view input) {
  constexpr std::string_view separator = "\xff\xff";
  std::string bytes;
  while (!input.empty()) {
    const std::string_view message = input.substr(0, input.find(separator));
    input.remove_prefix(std::min(message.size() + separator.size(), input.size()));
    Header header{};
    std::memcpy(&header, encode({}).data(), sizeof header);
    header.size = static_cast<decltype(header.size)>(message.size());
    header.checksum = checksum(message);
    bytes.append(reinterpret_cast<const char*>(&header), sizeof header).append(message);
  }
  return bytes;
}

void expect_round_trip(const Snapshot& snapshot) {
  if (decode(encode(snapshot)) != std::vector{snapshot}) std::abort();
}

void read_as_journal(std::string_view bytes) {
  const Journal journal = decode_journal(bytes);
  for (const Snapshot& record : journal.records) expect_round_trip(record);
  for (const bt::run::History& history : bt::run::replay(journal.records)) {
    if (!history.programs.empty()) expect_round_trip(bt::run::merge_programs(history));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  read_as_journal(input);
  read_as_journal(with_headers(input));
  return 0;
}
