// Users keep ids in their bug trackers: a change to how they are made is a change to the public surface.
#include "report/model/ids.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <tuple>
#include <unordered_map>

#include "report/model/origin.hpp"

namespace bt::report {
namespace {

constexpr std::size_t functions_in_id = 3;
/// Looking no deeper than this is what makes an id the same for every --depth from here up.
constexpr std::size_t addresses_in_id = 8;

/// FNV-1a, then MurmurHash3's finaliser, so that the leading digits depend on the last letters too.
Id hash_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  hash = (hash ^ (hash >> 33)) * 0xff51afd7ed558ccd;
  hash = (hash ^ (hash >> 33)) * 0xc4ceb9fe1a85ec53;
  return Id{hash ^ (hash >> 33)};
}

/// Numbers the addresses by file, line and column; where those are unknown, by module and offset.
std::vector<char32_t> rank_in_source(const Stacks& stacks) {
  const auto earlier = [&](const ReturnAddress* left, const ReturnAddress* right) {
    const auto place = [](const Frame& frame) { return std::tie(frame.file, frame.line, frame.column); };
    const auto order = std::lexicographical_compare_three_way(
        left->frames.rbegin(), left->frames.rend(), right->frames.rbegin(), right->frames.rend(),
        [&](const Frame& one, const Frame& other) { return place(one) <=> place(other); });
    if (std::is_neq(order) || left->frames.front().line != 0) return std::is_lt(order);
    const auto in_module = [&](const ReturnAddress* address) {
      return address->module ? std::pair(file_name(stacks[*address->module].path), address->offset)
                             : std::pair(std::string_view(), std::uint64_t{0});
    };
    return in_module(left) < in_module(right);
  };
  std::vector<const ReturnAddress*> sorted;
  sorted.reserve(stacks.addresses.size());
  for (const ReturnAddress& address : stacks.addresses) sorted.push_back(&address);
  std::ranges::sort(sorted, earlier);

  std::vector<char32_t> ranks(sorted.size());
  char32_t rank = 1;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i > 0 && earlier(sorted[i - 1], sorted[i])) ++rank;
    ranks[static_cast<std::size_t>(sorted[i] - stacks.addresses.data())] = rank;
  }
  return ranks;
}

class IdMaker {
 public:
  explicit IdMaker(const Stacks& stacks) : stacks_(stacks), calls_(stacks) {}

  /// A record, and what orders it among those with the same function names.
  struct Entry {
    Record* record;
    std::array<std::optional<StackId>, 3> stacks;  ///< The first gives the names.
    std::uint64_t alignment = 0;
    std::u32string position;
  };

  void add(std::string_view kind, Entry entry) {
    std::string text(kind);
    for (const Call& call : naming_calls(*entry.stacks[0])) text.append("\n").append(name_of(call));
    by_names_[std::move(text)].push_back(std::move(entry));
  }

  void finish() {
    for (auto& [text, entries] : by_names_) {
      if (entries.size() > 1) sort_by_source(entries);
      for (std::size_t i = 0; i < entries.size(); ++i) {
        entries[i].record->id = hash_of(i == 0 ? text : fmt::format("{}\n#{}", text, i + 1));
      }
    }
    by_names_.clear();
  }

 private:
  /// The standard library's frames are the same under every container, so they name a record only if no others do.
  std::vector<Call> naming_calls(StackId stack) {
    std::vector<Call> calls = calls_.of(stack, addresses_in_id);
    const auto standard = [](const Call& call) { return call.origin == Origin::standard; };
    if (!std::ranges::all_of(calls, standard)) std::erase_if(calls, standard);
    if (calls.size() > functions_in_id) calls.resize(functions_in_id);
    return calls;
  }

  std::string_view name_of(const Call& call) {
    if (call.frame->function.empty()) return file_name(call.module);
    const auto [entry, fresh] = names_.try_emplace(call.frame);
    if (fresh) entry->second = lasting_name(call);
    return entry->second;
  }

  void sort_by_source(std::vector<Entry>& entries) {
    if (ranks_.empty()) ranks_ = rank_in_source(stacks_);
    for (Entry& entry : entries) entry.position = position_of(entry);
    std::ranges::sort(entries, {},
                      [](const Entry& entry) { return std::tie(entry.position, entry.alignment, entry.record); });
    for (Entry& entry : entries) entry.position = {};
  }

  /// Sorts as the records stand in the source: by the program's own lines first, and then by the library's.
  std::u32string position_of(const Entry& entry) {
    // Records that only some formats list come last, so that listing them or not leaves the others' ids alone.
    std::u32string own(1, entry.record->suppressed_by.empty() || entry.record->rule ? U'0' : U'1');
    std::u32string standard;
    for (const std::optional<StackId> stack : entry.stacks) {
      for (const Call& call : stack ? calls_.of(*stack) : std::vector<Call>()) {
        (call.origin == Origin::standard ? standard : own) +=
            ranks_[static_cast<std::size_t>(call.address - stacks_.addresses.data())];
      }
      own += U'\0';
    }
    return own + standard;
  }

  const Stacks& stacks_;
  Calls calls_;
  std::unordered_map<const Frame*, std::string> names_;
  std::unordered_map<std::string, std::vector<Entry>> by_names_;
  std::vector<char32_t> ranks_;
};

}  // namespace

void assign_ids(Report& report) {
  IdMaker maker(report.stacks);
  for (Leak& leak : report.leaks) maker.add("leak", {&leak, {leak.blocks.stack}, leak.blocks.alignment});
  for (BadFree& bad : report.bad_frees) maker.add(name(bad.kind), {&bad, {bad.stack, bad.allocated, bad.freed}});
  for (HeapError& error : report.heap_errors) {
    const auto [kind, access, exact] = error.type;
    maker.add(fmt::format("{} {}", name(kind), exact ? name(access) : "noticed"),
              {&error, {error.naming_stack(), error.allocated, error.freed}});
  }
  for (Resource& resource : report.resources) maker.add(name(resource.kind), {&resource, {resource.stack}});
  for (Reachable& record : report.kept) maker.add("kept", {&record, {record.blocks.stack}, record.blocks.alignment});
  for (Reachable& record : report.mappings) maker.add("mapped", {&record, {record.blocks.stack}});
  if (report.reachable) {
    for (Reachable& record : *report.reachable) {
      maker.add("reachable", {&record, {record.blocks.stack}, record.blocks.alignment});
    }
  }
  maker.finish();

  // A site has the same id in each process.
  for (Process& process : report.processes) {
    if (!process.profile) continue;
    for (ProfiledSite& site : process.profile->sites) maker.add("profiled", {&site, {site.stack}});
    maker.finish();
  }
}

std::string to_string(Id id) { return fmt::format("{:016x}", static_cast<std::uint64_t>(id)); }

std::size_t unique_id_length(const Report& report) {
  std::vector<std::uint64_t> ids;
  const auto collect = [&](const Record& record) { ids.push_back(static_cast<std::uint64_t>(record.id)); };
  for_each_finding(report, collect);
  std::ranges::for_each(all_reachable(report), collect);
  std::ranges::for_each(report.mappings, collect);
  std::ranges::sort(ids);

  int length = 6;
  for (std::size_t i = 1; i < ids.size(); ++i) length = std::max(length, std::countl_zero(ids[i - 1] ^ ids[i]) / 4 + 1);
  return static_cast<std::size_t>(length);
}

}  // namespace bt::report
