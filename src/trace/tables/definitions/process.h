#pragma once

#include <cstdint>

#include "trace/schema/column.h"
#include "trace/schema/table.h"

namespace cuprof {

// Process::sampled_call_ns is of the calls up to this long.
constexpr int64_t kLongestSampledCallNs = 100'000;

struct Process {
  static constexpr Table kTable = Table::kProcesses;
  static constexpr TableInfo kInfo{
      .name = "processes", .row = "process", .about = "A process that was traced."};
  using Id = ProcessId;

  uint32_t pid{};
  StringId command{};
  bool has_rank{};
  uint32_t rank{};
  int64_t exit_ns{};
  uint32_t cupti_version{};
  StringId cupti_path{};
  int64_t end_ns{};
  int64_t after_call_ns{};
  int64_t sampled_call_ns{};

  static constexpr void columns(auto&& visit) {
    visit(Column{1, "pid", "The system's number for it", kJoined}, &Process::pid);
    visit(Column{2, "command", "The program and its arguments", kOptional}, &Process::command);
    visit(Column{3, "has_rank", "It is one rank of a job", kHidden}, &Process::has_rank);
    visit(Column{4, "rank", "Its rank in a job"}, &Process::rank, &Process::has_rank);
    visit(Column{5, "exit_ns", "When it began to exit, if seen; CUDA's teardown follows", kHidden},
          &Process::exit_ns);
    visit(Column{6, "cupti_version", "As `cuptiGetVersion` gives it", kHidden},
          &Process::cupti_version);
    visit(Column{7, "cupti_path", "The CUPTI that it loaded", kHidden}, &Process::cupti_path);
    visit(Column{8, "end_ns", "When it was gone, and its memory with it; 0 if unknown", kHidden},
          &Process::end_ns);
    visit(Column{9, "after_call_ns", "The mean time that cuprof took after a call; 0 if unknown",
                 kHidden},
          &Process::after_call_ns);
    visit(Column{10, "sampled_call_ns",
                 "The time in CUPTI and cuprof for each short call, by samples; 0 if unknown",
                 kHidden},
          &Process::sampled_call_ns);
  }
};

}  // namespace cuprof
