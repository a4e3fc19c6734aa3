#include "snapshot/file.hpp"

#include <cerrno>
#include <fstream>
#include <iterator>
#include <limits>
#include <protozero/pbf_reader.hpp>
#include <system_error>

#include "snapshot/schema.hpp"
#include "snapshot/writer.hpp"

namespace bt::snapshot {
namespace {

[[noreturn]] void damaged(const std::string& cause) { throw FormatError("the snapshot is damaged: " + cause); }

template <class Value>
constexpr std::uint64_t largest() {
  if constexpr (requires { Value::last; }) {
    return static_cast<std::uint64_t>(Value::last);
  } else if constexpr (std::is_enum_v<Value>) {
    return std::numeric_limits<std::underlying_type_t<Value>>::max();
  } else {
    return std::numeric_limits<Value>::max();
  }
}

void expect(const protozero::pbf_reader& reader, protozero::pbf_wire_type type) {
  if (reader.wire_type() != type) damaged("field " + std::to_string(reader.tag()) + " has the wrong type");
}

template <class Value>
void take(protozero::pbf_reader& reader, Value& value);

/// Reads a message into the members that `for_each_field` offers. Fields from a later release are passed over.
void take_fields(protozero::pbf_reader reader, const auto& for_each_field) {
  while (reader.next()) {
    const std::uint32_t wanted = reader.tag();
    bool known = false;
    for_each_field([&](std::uint32_t number, auto& member) {
      if (number != wanted) return;
      take(reader, member);
      known = true;
    });
    if (!known) reader.skip();
  }
}

template <class Value>
void take(protozero::pbf_reader& reader, Value& value) {
  if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    expect(reader, protozero::pbf_wire_type::varint);
    const std::uint64_t number = reader.get_uint64();
    if (number > largest<Value>()) damaged("the value " + std::to_string(number) + " is out of range");
    value = static_cast<Value>(number);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    expect(reader, protozero::pbf_wire_type::length_delimited);
    value = reader.get_string();
  } else if constexpr (requires { value.has_value(); }) {
    take(reader, value.emplace());
  } else if constexpr (requires { value.emplace_back(); }) {
    take(reader, value.emplace_back());
  } else {
    expect(reader, protozero::pbf_wire_type::length_delimited);
    take_fields(reader.get_message(), [&](const auto& field) { describe(value, field); });
  }
}

template <class Index>
void check_index(const std::optional<Index>& index, std::size_t count, const char* what) {
  if (index && static_cast<std::size_t>(*index) >= count) damaged(std::string("it names ") + what + " that it lacks");
}

void check_references(const Snapshot& snapshot) {
  const auto check_stack = [&](std::optional<StackIndex> index) {
    check_index(index, snapshot.stacks.size(), "a stack");
  };
  const auto check_place = [&](const Place& place) { check_index(place.module, snapshot.modules.size(), "a module"); };

  check_stack(snapshot.process.crash);
  for (const Module& module : snapshot.modules) {
    if (module.build_id.find_first_not_of("0123456789abcdef") != std::string::npos) damaged("a build id is not hex");
  }
  for (const Stack& stack : snapshot.stacks) std::ranges::for_each(stack.frames, check_place);
  for (const Root& root : snapshot.roots) check_place(root.place);
  for (std::size_t i = 0; i < snapshot.groups.size(); ++i) {
    const Group& group = snapshot.groups[i];
    check_stack(group.stack);
    check_index(group.root, snapshot.roots.size(), "a root");
    check_index(group.owner, i, "an owner");
    if (group.owner && snapshot[*group.owner].reachability != group.reachability)
      damaged("a group and its owner disagree");
  }
  for (const Resource& resource : snapshot.resources) check_stack(resource.stack);
  for (const ProfiledSite& site : snapshot.profile) check_stack(site.stack);
  const auto check_error = [&](const auto& error) {
    check_stack(error.stack);
    check_stack(error.allocated);
    check_stack(error.freed);
  };
  std::ranges::for_each(snapshot.bad_frees, check_error);
  std::ranges::for_each(snapshot.heap_errors, check_error);
  for (const HeapError& error : snapshot.heap_errors) {
    if (error.exact && !error.stack) damaged("an exact heap error has no stack");
  }
}

/// No process holds more than its address space, which also keeps every later sum from overflowing.
void check_amounts(const Snapshot& snapshot) {
  constexpr std::uint64_t address_space = std::uint64_t{1} << 48;
  Amount sum;
  const auto add = [&](const Amount& amount) {
    if (amount.bytes > address_space - sum.bytes || amount.blocks > address_space - sum.blocks) {
      damaged("it claims more memory than a process can have");
    }
    sum += amount;
  };
  add(snapshot.totals.reachable);
  for (const Group& group : snapshot.groups) add(group.amount);
}

Header read_header(std::string_view bytes) {
  if (bytes.empty()) throw FormatError("it is empty, and not a snapshot");
  if (!magic.starts_with(bytes.substr(0, magic.size()))) throw FormatError("it is not a backtrack snapshot");
  if (bytes.size() < sizeof(Header)) throw FormatError("the snapshot is cut short, inside its header");
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.version == 0) damaged("its format version is 0");
  if (header.version > format_version) {
    throw FormatError("the snapshot has format version " + std::to_string(header.version) +
                      ", and this backtrack reads up to " + std::to_string(format_version) + ": use a newer one");
  }
  return header;
}

/// Reads the snapshot at the front of `bytes`, and moves past it.
Snapshot take_snapshot(std::string_view& bytes) {
  const Header header = read_header(bytes);
  const std::string_view message = bytes.substr(sizeof header, header.size);
  if (message.size() < header.size) {
    throw FormatError("the snapshot is cut short: it has " + std::to_string(message.size()) + " of its " +
                      std::to_string(header.size) + " bytes");
  }
  if (checksum(message) != header.checksum) damaged("its checksum is wrong");

  Snapshot snapshot;
  try {
    take_fields({message.data(), message.size()}, [&](const auto& field) { describe_sections(snapshot, field); });
  } catch (const protozero::exception& error) {
    damaged(error.what());
  }
  check_references(snapshot);
  check_amounts(snapshot);
  bytes.remove_prefix(sizeof header + message.size());
  return snapshot;
}

}  // namespace

std::string encode(const Snapshot& snapshot) {
  std::string bytes;
  Writer writer(bytes);
  describe_sections(snapshot, [&](std::uint32_t number, const auto& member) { writer.add(Section{number}, member); });
  writer.finish();
  return bytes;
}

std::vector<Snapshot> decode(std::string_view bytes) {
  std::vector<Snapshot> snapshots;
  do {
    snapshots.push_back(take_snapshot(bytes));
  } while (!bytes.empty());
  return snapshots;
}

std::vector<Snapshot> read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(sizeof(Header), '\0');
  file.read(bytes.data(), sizeof(Header));
  if (!file && !file.eof()) throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  try {
    read_header(bytes);  // Refuses a huge file of another kind before reading it all.
    bytes.append(std::istreambuf_iterator<char>(file), {});
    return decode(bytes);
  } catch (const FormatError& error) {
    throw FormatError(path.string() + ": " + error.what());
  }
}

Journal decode_journal(std::string_view bytes) {
  Journal journal;
  while (!bytes.empty()) {
    try {
      journal.records.push_back(take_snapshot(bytes));
    } catch (const FormatError&) {
      ++journal.torn;
      bytes.remove_prefix(std::min(bytes.find(magic, 1), bytes.size()));
    }
  }
  return journal;
}

}  // namespace bt::snapshot
