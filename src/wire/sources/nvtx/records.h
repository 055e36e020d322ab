// What NVTX calls write to the rings. The records of their payloads are in payload_schema.h.
#pragma once

#include <cstdint>
#include <string_view>

#include "wire/core/records.h"

namespace cuprof::wire {

// kSubmit tells of an earlier range or mark, whose times are in its payload.
enum class NvtxAction : uint8_t { kPush, kPop, kStart, kEnd, kMark, kSubmit };

// python/hook tells which one it is after a module's name: "nn.Module: Linear, instance = mlp.0".
constexpr std::string_view kInstanceMark = ", instance = ";

constexpr std::string_view without_instance(std::string_view message) {
  return message.starts_with("nn.Module: ") ? message.substr(0, message.find(kInstanceMark))
                                            : message;
}

// The text is the message. Domains are named by NameRecords.
struct NvtxRecord {
  static constexpr RecordKind kKind = record_kind(Source::kNvtx, 0);
  int64_t time;     // In ticks, if the settings say so.
  uint32_t range;   // Pairs a start with its end.
  uint32_t window;  // The number of WindowRecords so far: odd while recording is on.
  uint32_t category;
  uint32_t color;
  uint32_t domain;
  NvtxAction action;
  uint8_t payload_records;  // How many the thread has just written for it.
};
static_assert(sizeof(NvtxRecord) == 32);

enum class Named : uint32_t { kDomain, kThread, kStream };

// The text is the name that the program gave to an NVTX domain, a thread or a stream.
struct NameRecord {
  static constexpr RecordKind kKind = record_kind(Source::kNvtx, 1);
  Named what;
  uint32_t number;
};

// These two come from NCCL's profiler plugin. Before NCCL 2.27, the first is all zeros.
struct NcclCommunicatorRecord {
  static constexpr RecordKind kKind = record_kind(Source::kNvtx, 5);
  uint64_t communicator;
  int32_t ranks;
  int32_t rank;
};

// How NCCL runs a collective. The text is the function, datatype, algorithm and protocol. Each ends
// with a zero.
struct NcclChoiceRecord {
  static constexpr RecordKind kKind = record_kind(Source::kNvtx, 6);
  int64_t time_ns;
  uint64_t communicator;
  uint64_t count;
};

}  // namespace cuprof::wire
