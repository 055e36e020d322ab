// cuprof's side of a process's attach port. While it lasts, no other cuprof can attach there.
#pragma once

#include <sys/types.h>

#include <memory>

#include "wire/core/attach_port.h"
#include "wire/settings.h"

namespace cuprof::record {

class AttachClient {
 public:
  // Loads the library, unless the process has it. Throws Error.
  explicit AttachClient(pid_t pid);

  // Has the process record to the collector that `settings` names. Throws Error if it can't.
  void start_recording(wire::Settings settings) const;

  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  void await(wire::AttachStep step, int64_t extra_ns = 0) const;

  pid_t pid_;
  bool is_foreign_;                         // It sees other files than we do, or may not read ours.
  std::shared_ptr<wire::AttachPort> port_;  // Its mapping holds the lock.
};

}  // namespace cuprof::record
