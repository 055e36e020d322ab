#include "record/attach/find_port.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/attach/remote_process.h"
#include "record/core/system/proc.h"

namespace cuprof::record {
namespace {

uint32_t own_number_of(pid_t pid) {
  const std::vector<std::string> numbers = status_of(pid, "NSpid");
  return numbers.empty() ? pid : static_cast<uint32_t>(std::stoul(numbers.back()));
}

std::shared_ptr<wire::AttachPort> map_port(const Descriptor& file) {
  if (!file ||
      lseek(file.get(), 0, SEEK_END) < static_cast<off_t>(offsetof(wire::AttachPort, step)))
    return nullptr;
  void* memory =
      mmap(nullptr, sizeof(wire::AttachPort), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return nullptr;
  return {static_cast<wire::AttachPort*>(memory),
          [](wire::AttachPort* port) { munmap(port, sizeof *port); }};
}

}  // namespace

FoundPort find_port(pid_t pid) {
  const std::string wanted = fmt::format("/memfd:{} ", wire::kAttachPortName);
  std::error_code failed;
  for (std::filesystem::directory_iterator entry(proc_path(pid, "fd"), failed), end;
       !failed && entry != end; entry.increment(failed)) {
    std::error_code ignored;
    if (!std::filesystem::read_symlink(*entry, ignored).string().starts_with(wanted)) continue;
    Descriptor file =
        open_memory_file(pid, std::stoi(entry->path().filename()), wire::kAttachPortName);
    std::shared_ptr<wire::AttachPort> port = map_port(file);
    if (port && port->pid == own_number_of(pid)) return {std::move(file), std::move(port)};
  }
  return {};
}

}  // namespace cuprof::record
