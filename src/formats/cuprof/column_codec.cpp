#include "formats/cuprof/column_codec.h"

#include <bit>
#include <cstring>

namespace cuprof {
namespace {

// A column is: tag, coding, width in bytes, then the values.
constexpr size_t kColumnHeaderBytes = 3;

enum class Coding : uint8_t {
  kPlain,     // `width` planes.
  kDelta,     // The first value in 8 bytes, then planes of zigzagged differences.
  kConstant,  // One value in 8 bytes.
};

uint64_t zigzag(uint64_t value) { return (value << 1U) ^ (0 - (value >> 63U)); }
uint64_t unzigzag(uint64_t value) { return (value >> 1U) ^ (0 - (value & 1U)); }

size_t base_bytes(Coding coding) { return coding == Coding::kPlain ? 0 : sizeof(uint64_t); }

}  // namespace

void encode_column(const Column& column, std::span<uint64_t> values, Payload& payload) {
  if (values.empty()) return;
  const uint64_t first = values[0];
  const bool constant = std::ranges::all_of(values, [&](uint64_t value) { return value == first; });
  if (constant && first == 0) return;
  Coding coding = column.delta ? Coding::kDelta : Coding::kPlain;
  if (constant) coding = Coding::kConstant;

  uint64_t all_bits = 0;
  uint64_t previous = first;
  for (uint64_t& value : values) {
    if (coding != Coding::kPlain) value = zigzag(value - std::exchange(previous, value));
    all_bits |= value;
  }
  const auto width = static_cast<size_t>((std::bit_width(all_bits) + 7) / 8);

  std::string& out = payload.bytes;
  out += {static_cast<char>(column.tag), static_cast<char>(coding), static_cast<char>(width)};
  out.append(reinterpret_cast<const char*>(&first), base_bytes(coding));
  for (size_t plane = 0; plane < width; ++plane) {
    out.resize(out.size() + values.size());
    char* bytes = out.data() + out.size() - values.size();
    for (const uint64_t value : values) *bytes++ = static_cast<char>(value >> (8 * plane));
    payload.end_piece();
  }
}

StoredColumns::StoredColumns(std::string_view payload, size_t rows) : rows_(rows) {
  while (payload.size() >= kColumnHeaderBytes) {
    const auto coding = static_cast<Coding>(payload[1]);
    const size_t width = static_cast<uint8_t>(payload[2]);
    const size_t bytes = kColumnHeaderBytes + base_bytes(coding) + width * rows;
    if (coding > Coding::kConstant || width > sizeof(uint64_t) || bytes > payload.size()) return;
    by_tag_[static_cast<uint8_t>(payload[0])] = payload.substr(0, bytes);
    payload.remove_prefix(bytes);
  }
  well_formed_ = payload.empty();
}

std::span<const uint64_t> StoredColumns::decode(uint8_t tag, size_t first) {
  const std::string_view column = by_tag_[tag];
  if (column.empty()) return {};
  const auto coding = static_cast<Coding>(column[1]);
  const size_t width = static_cast<uint8_t>(column[2]);
  uint64_t base = 0;
  std::memcpy(&base, column.data() + kColumnHeaderBytes, base_bytes(coding));

  const std::span<uint64_t> values(values_.data(), std::min(kRowsAtOnce, rows_ - first));
  std::ranges::fill(values, coding == Coding::kConstant ? base : 0);
  const auto* bytes =
      reinterpret_cast<const uint8_t*>(column.data() + kColumnHeaderBytes + base_bytes(coding));
  for (size_t plane = 0; plane < width; ++plane) {
    uint64_t* __restrict into = values.data();
    const uint8_t* __restrict from = bytes + plane * rows_ + first;
    for (size_t row = 0; row < values.size(); ++row)
      into[row] |= uint64_t{from[row]} << (8 * plane);
  }
  if (coding == Coding::kDelta) {
    if (first > 0) base = last_by_tag_[tag];
    for (uint64_t& value : values) value = base += unzigzag(value);
    last_by_tag_[tag] = base;
  }
  return values;
}

}  // namespace cuprof
