// Finds a process's attach port among its open files.
#pragma once

#include <sys/types.h>

#include <memory>

#include "formats/file.h"
#include "wire/core/attach_port.h"

namespace cuprof::record {

struct FoundPort {
  Descriptor file;
  // Null if the process has none. Only its first two members may be read if its version differs.
  std::shared_ptr<wire::AttachPort> port;
};

FoundPort find_port(pid_t pid);

}  // namespace cuprof::record
