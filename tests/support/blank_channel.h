// A channel without a program, which a test fills by hand.
#pragma once

#include <sys/mman.h>

#include <cstring>
#include <memory>
#include <span>

#include "wire/channel.h"

namespace cuprof {

class BlankChannel {
 public:
  explicit BlankChannel(uint32_t threads)
      : channel_(
            static_cast<wire::Channel*>(mmap(nullptr, sizeof(wire::Channel), PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
            [](wire::Channel* channel) { munmap(channel, sizeof *channel); }) {
    channel_->cuda_state = wire::CudaState::kTraced;
    channel_->readable_in_place = true;
    for (uint32_t tid = 1; tid <= threads; ++tid)
      channel_->rings.lease([&](wire::RingOwner& owner) { owner.tid = tid; });
  }

  wire::Channel& operator*() { return *channel_; }
  wire::Channel* operator->() { return channel_.get(); }

  // Left out if the ring's one block is full.
  void append(uint32_t ring, wire::RecordKind kind, std::span<const std::byte> body,
              uint16_t text_bytes) {
    std::atomic<uint32_t>& used = channel_->rings.slots.at(ring).used_bytes;
    const wire::Header header{kind, text_bytes, static_cast<uint32_t>(sizeof header + body.size())};
    if (used + header.record_bytes > wire::RingPool::kBlockBytes) return;
    std::byte* at = &channel_->rings.blocks.at(ring)[used];
    std::memcpy(at, &header, sizeof header);
    std::memcpy(at + sizeof header, body.data(), body.size());
    used += header.record_bytes;
  }

  template <class Record>
  void append(const Record& record) {
    append(0, Record::kKind, std::as_bytes(std::span(&record, 1)), 0);
  }

 private:
  std::unique_ptr<wire::Channel, void (*)(wire::Channel*)> channel_;
};

}  // namespace cuprof
