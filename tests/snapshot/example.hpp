#pragma once

#include "snapshot/snapshot.hpp"

namespace bt::snapshot::test {

/// What version-1.snapshot holds: a value in every field of that version. Neither may change.
inline Snapshot version_1_example() {
  return {
      .process = {.event = Event::ended,
                  .time = 1'700'000'000'123'456'789,
                  .pid = 4711,
                  .parent_pid = 4710,
                  .pid_namespace = 4'026'532'001,
                  .descendant = true,
                  .executable = "/opt/app/server",
                  .command = {"server", "", "--port=80"},
                  .directory = "/opt/app",
                  .exit_code = 0,
                  .signal = 11,
                  .crash = StackIndex{1},
                  .unchecked = Unchecked::hidden_roots,
                  .suppressions = "leak:libfontconfig\n"},
      .totals = {.reachable = {1000, 2}, .reachable_listed = true},
      .modules = {{"/opt/app/server", "3f2a91c0"}, {"/opt/app/plugin.so", ""}},
      .stacks = {{.frames = {{ModuleIndex{0}, 0x1189}, {ModuleIndex{1}, 0x2040}}},
                 {.frames = {{std::nullopt, 0x7f00'0000'1000}}, .truncated = true},
                 {}},
      .roots = {{RootKind::global, {ModuleIndex{0}, 0x4010}, ""}, {RootKind::tls, {}, "worker"}},
      .groups = {{Reachability::leaked, {}, {}, StackIndex{0}, Allocator::new_object, 16, {96, 3}},
                 {Reachability::leaked, GroupIndex{0}, {}, StackIndex{1}, Allocator::calloc, 16, {18, 4}},
                 {Reachability::reachable, {}, RootIndex{1}, StackIndex{2}, Allocator::aligned_alloc, 64, {1000, 2}},
                 {Reachability::ignored, {}, {}, StackIndex{0}, Allocator::resource, 8, {5, 1}}},
      .bad_frees = {{.serial = 7,
                     .kind = BadFreeKind::mismatched_size,
                     .count = 2,
                     .address = 0x5555'0000'0018,
                     .deallocator = Deallocator::delete_array,
                     .claimed_size = 24,
                     .claimed_alignment = 32,
                     .aborted = true,
                     .thread_id = 4712,
                     .thread_name = "worker",
                     .stack = StackIndex{1},
                     .block_address = 0x5555'0000'0010,
                     .size = 40,
                     .alignment = 16,
                     .allocator = Allocator::new_array,
                     .allocated = StackIndex{0},
                     .freed = StackIndex{2}}},
      .notes = {{"example", "A note."}},
  };
}

/// Likewise, with what version 2 has added.
inline Snapshot version_2_example() {
  Snapshot snapshot = version_1_example();
  snapshot.process.unchecked = Unchecked::unknown_glibc;
  snapshot.process.runs_command = true;
  snapshot.process.junk_pointer = Junk::freed;
  snapshot.process.sample_interval = 512 << 10;
  snapshot.stacks[1].sampling = Sampling::sampled;
  snapshot.totals.held_by_exit = {8, 1};
  snapshot.groups.push_back({Reachability::reachable, {}, RootIndex{0}, StackIndex{0}, Allocator::mmap, 16, {8192, 1}});
  snapshot.heap_errors = {{8, HeapErrorKind::use_after_free, Access::read, 3, 0x5555'0000'0014, true, true, true, 4712,
                           "worker", StackIndex{1}, 0x5555'0000'0010, 40, Allocator::calloc, StackIndex{0},
                           StackIndex{2}}};
  snapshot.guarded = {10, 20, 3, 4};
  snapshot.resources = {{ResourceKind::mapping, 4096, "anonymous", StackIndex{1}}};
  snapshot.memory = {"slabs", 100, 1, 2, 3, 4, 5, 6, 7};
  snapshot.timeline = {250'000, {0, 96, 18}};
  snapshot.profile = {{StackIndex{1}, Allocator::realloc, {{960, 30}, 27, {96, 3}}}};
  return snapshot;
}

}  // namespace bt::snapshot::test
