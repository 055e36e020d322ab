// The shared memory through which `cuprof attach` asks a running process for a recording.
//
// It is a memfd that the process keeps open, and that cuprof reaches through /proc/PID/fd. That
// works across every namespace, and the kernel allows it to none but the same user and root.
//
//   idle --cuprof--> asked --process--> offered --cuprof--> taken --process--> answered
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "wire/channel.h"

namespace cuprof::wire {

// The same in every version, so that cuprof can tell when a process has another version loaded.
constexpr const char* kAttachPortName = "cuprof-door";
constexpr const char* kChannelName = "cuprof";
constexpr const char* kCuptiCopyName = "cuprof-cupti";

enum class AttachStep : uint32_t { kIdle, kAsked, kOffered, kTaken, kAnswered };

struct AttachPort {
  void announce(AttachStep next);

  // False if that step did not come in time.
  bool await(AttachStep wanted, std::chrono::milliseconds patience);

  uint32_t wire_version;
  uint32_t pid;  // As the process knows it. A forked child inherits the port, but not its thread.
  std::atomic<AttachStep> step;
  std::atomic<bool> is_hooked;  // From an attach until its teardown.

  // With kAsked: the settings' variables, one on each line.
  FixedText<32768> settings;

  // With kOffered: descriptors of the process, or -1. The second is an empty file that cuprof
  // fills with CUPTI if the process can't see cuprof's files.
  int32_t channel_fd;
  int32_t cupti_copy_fd;

  // With kAnswered.
  CudaState answer;
  FixedText<2048> detail;
};

}  // namespace cuprof::wire
