// The field numbers are those of pprof's profile.proto.
#include <isa-l/igzip_lib.h>

#include <array>
#include <map>
#include <memory>
#include <ostream>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "report/model/function_names.hpp"
#include "report/model/origin.hpp"
#include "report/printable.hpp"
#include "viewers/samples.hpp"
#include "viewers/viewers.hpp"

namespace bt::viewers {
namespace {

using protozero::pbf_writer;

// clang-format off
namespace profile_field { enum : std::uint8_t { sample_type = 1, sample, mapping, location, function, string, default_sample_type = 14 }; }
namespace type_field { enum : std::uint8_t { type = 1, unit }; }
namespace sample_field { enum : std::uint8_t { location = 1, value, label }; }
namespace label_field { enum : std::uint8_t { key = 1, text }; }
namespace mapping_field { enum : std::uint8_t { id = 1, start, limit, file = 5, build_id, has_functions, has_files, has_lines, has_inlines }; }
namespace location_field { enum : std::uint8_t { id = 1, mapping, address, line }; }
namespace line_field { enum : std::uint8_t { function = 1, line }; }
namespace function_field { enum : std::uint8_t { id = 1, name, system_name, file }; }
// clang-format on

/// Each is two sample types: its blocks, and its bytes.
std::vector<std::string_view> columns_of(const report::Report& report) {
  std::vector<std::string_view> columns{"leaked", "reachable", "inuse"};
  if (report.change) columns.emplace_back("growth");
  if (std::ranges::any_of(report.processes, [](const report::Process& process) { return process.profile.has_value(); }))
    columns.insert(columns.end(), {"alloc", "peak"});
  return columns;
}

bool counts_in(std::string_view column, Measure measure) {
  if (column == "inuse") return measure == Measure::leaked || measure == Measure::reachable;
  return column == (measure == Measure::allocated ? "alloc" : name(measure));
}

class ProfileWriter {
 public:
  explicit ProfileWriter(const report::Report& report) : report_(report), columns_(columns_of(report)) { text(""); }

  std::string write() {
    add_sample_types();
    for (const Sample& sample : samples_of(report_)) add_sample(sample);
    for (const Sample& sample : profile_samples_of(report_)) add_sample(sample);
    add_mappings();
    for (std::size_t i = 0; i < report_.stacks.addresses.size(); ++i) add_location(i + 1, report_.stacks.addresses[i]);
    add_location(unlisted_location(), {.frames = {{.function = std::string(unlisted_name)}}});
    for (const std::string* string : strings_) profile_.add_string(profile_field::string, *string);
    return std::move(bytes_);
  }

 private:
  /// Modules have no addresses in a report, so each gets a range of its own. The program's is first, as pprof expects.
  static constexpr unsigned module_bits = 40;

  std::uint64_t unlisted_location() const { return report_.stacks.addresses.size() + 1; }
  static std::uint64_t mapping_of(report::ModuleId module) { return static_cast<std::uint64_t>(module) + 1; }

  std::uint64_t text(std::string_view string) {
    const auto [entry, fresh] = string_numbers_.try_emplace(report::printable(string), strings_.size());
    if (fresh) strings_.push_back(&entry->first);
    return entry->second;
  }

  void add_sample_types() {
    for (const std::string_view column : columns_) {
      for (const auto& [suffix, unit] : {std::pair("_objects", "count"), std::pair("_space", "bytes")}) {
        pbf_writer type(profile_, profile_field::sample_type);
        type.add_uint64(type_field::type, text(std::string(column) + suffix));
        type.add_uint64(type_field::unit, text(unit));
      }
    }
    const bool leaks_first = !report_.leaks.empty() && !report_.reachable;
    profile_.add_uint64(profile_field::default_sample_type, text(is_diff(report_)            ? "growth_space"
                                                                 : columns_.back() == "peak" ? "peak_space"
                                                                 : leaks_first               ? "leaked_space"
                                                                                             : "inuse_space"));
  }

  void add_sample(const Sample& sample) {
    std::vector<std::uint64_t> locations;
    if (sample.stack) {
      for (const report::AddressId address : report_.stacks[*sample.stack].addresses) {
        locations.push_back(static_cast<std::uint64_t>(address) + 1);
      }
    } else {
      locations.push_back(unlisted_location());
    }
    std::vector<std::int64_t> values;
    for (const std::string_view column : columns_) {
      const bool counts = counts_in(column, sample.measure);
      values.push_back(counts ? sample.weight.blocks : 0);
      values.push_back(counts ? sample.weight.bytes : 0);
    }
    pbf_writer message(profile_, profile_field::sample);
    message.add_packed_uint64(sample_field::location, locations.begin(), locations.end());
    message.add_packed_int64(sample_field::value, values.begin(), values.end());
    if (sample.holder.empty()) return;
    pbf_writer label(message, sample_field::label);
    label.add_uint64(label_field::key, text("holder"));
    label.add_uint64(label_field::text, text(sample.holder));
  }

  void add_mappings() {
    const std::vector<snapshot::Module>& modules = report_.stacks.modules;
    for (const bool of_program : {true, false}) {
      for (std::size_t i = 0; i < modules.size(); ++i) {
        if ((modules[i].path == report_.processes.front().executable) != of_program) continue;
        const std::uint64_t id = mapping_of(static_cast<report::ModuleId>(i));
        pbf_writer mapping(profile_, profile_field::mapping);
        mapping.add_uint64(mapping_field::id, id);
        mapping.add_uint64(mapping_field::start, id << module_bits);
        mapping.add_uint64(mapping_field::limit, (id + 1) << module_bits);
        mapping.add_uint64(mapping_field::file, text(modules[i].path));
        mapping.add_uint64(mapping_field::build_id, text(modules[i].build_id));
        // All that can be named is, so pprof need not look for the files.
        for (unsigned field = mapping_field::has_functions; field <= mapping_field::has_inlines; ++field) {
          mapping.add_bool(field, true);
        }
      }
    }
  }

  std::uint64_t function_of(const report::ReturnAddress& address, const report::Frame& frame) {
    const bool by_offset = frame.function.empty() && address.module;
    const std::uint64_t shown =
        text(by_offset ? report::module_and_offset(report_.stacks.name_of(*address.module), address.offset)
             : frame.function.empty() ? "(generated code)"
                                      : report::brief_name(address, frame));
    const std::array key{shown, frame.linkage_name.empty() ? shown : text(frame.linkage_name), text(frame.file)};
    const auto [entry, fresh] = functions_.try_emplace(key, functions_.size() + 1);
    if (fresh) {
      pbf_writer function(profile_, profile_field::function);
      function.add_uint64(function_field::id, entry->second);
      function.add_uint64(function_field::name, key[0]);
      function.add_uint64(function_field::system_name, key[1]);
      function.add_uint64(function_field::file, key[2]);
    }
    return entry->second;
  }

  void add_location(std::uint64_t id, const report::ReturnAddress& address) {
    std::vector<std::uint64_t> functions;
    functions.reserve(address.frames.size());
    for (const report::Frame& frame : address.frames) functions.push_back(function_of(address, frame));

    const std::uint64_t mapping = address.module ? mapping_of(*address.module) : 0;
    pbf_writer location(profile_, profile_field::location);
    location.add_uint64(location_field::id, id);
    location.add_uint64(location_field::mapping, mapping);
    location.add_uint64(location_field::address, (mapping << module_bits) + address.offset);
    for (std::size_t i = 0; i < functions.size(); ++i) {
      pbf_writer line(location, location_field::line);
      line.add_uint64(line_field::function, functions[i]);
      line.add_uint64(line_field::line, address.frames[i].line);
    }
  }

  const report::Report& report_;
  std::vector<std::string_view> columns_;
  std::string bytes_;
  pbf_writer profile_{bytes_};
  std::unordered_map<std::string, std::uint64_t> string_numbers_;
  std::vector<const std::string*> strings_;
  std::map<std::array<std::uint64_t, 3>, std::uint64_t> functions_;
};

void write_gzipped(std::ostream& out, std::string bytes) {
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<std::uint8_t*>(bytes.data());
  stream->avail_in = static_cast<std::uint32_t>(bytes.size());
  if (stream->avail_in != bytes.size()) throw std::length_error("the profile is larger than 4 GiB");
  std::string piece(std::size_t{64} << 10, '\0');
  while (stream->internal_state.state != ZSTATE_END) {
    stream->next_out = reinterpret_cast<std::uint8_t*>(piece.data());
    stream->avail_out = static_cast<std::uint32_t>(piece.size());
    if (isal_deflate(stream.get()) != COMP_OK) throw std::runtime_error("the profile could not be compressed");
    out.write(piece.data(), static_cast<std::streamsize>(piece.size() - stream->avail_out));
  }
}

}  // namespace

void write_pprof(std::ostream& out, const report::Report& report) { write_gzipped(out, ProfileWriter(report).write()); }

}  // namespace bt::viewers
