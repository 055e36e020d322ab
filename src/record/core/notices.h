// Puts into words why a recording lacks something, so that no report is empty without a reason.
#pragma once

#include <filesystem>
#include <optional>

#include "record/core/launch/survivors.h"
#include "trace/definitions.h"
#include "wire/channel.h"
#include "wire/settings.h"

namespace cuprof::record {

struct Failure {
  std::string kind;
  std::string cause;
  std::string remedy;
};

// Nothing unless the state says that CUDA could not be traced.
std::optional<Failure> failure_of(wire::CudaState state, std::string_view detail);

class Notices {
 public:
  // Times are on the host's clock, on which the run began at `start_ns`.
  Notices(Definitions& definitions, int64_t start_ns)
      : definitions_(&definitions), start_ns_(start_ns) {}

  // When a process is done with.
  void review(const wire::Channel& channel, int64_t end_ns);
  void note_survivors(const std::vector<Survivor>& survivors);
  void note_timeout(const wire::Channel& channel, pid_t pid);
  void note_cores(const std::vector<std::filesystem::path>& cores);
  void note_late_start(const wire::Channel& channel);
  void note_cuprof_killed();
  void note_other_clock();
  void note_other_version();
  void note_unshared();

  // After the last process.
  void conclude(const wire::Settings& settings, bool any_readings);

 private:
  void review_other_profilers(const wire::Channel& channel, int64_t end_ns);
  void review_teardown(const wire::Channel& channel);
  void explain_no_measurement(const wire::Settings& settings, bool any_readings);
  void explain_no_cuda();
  void explain_no_window(const wire::Settings& settings);

  Definitions* definitions_;
  int64_t start_ns_;
  int timeouts_ = 0;
  bool any_started_cuda_ = false;
  bool any_traced_ = false;
  std::string passed_over_;  // One of the processes that --processes left out.
};

}  // namespace cuprof::record
