// Turns rows into a chunk's columns and back. A column is stored as byte planes, lowest first:
// the high bytes of neighbouring values are nearly all alike, and compress to almost nothing.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <span>
#include <type_traits>
#include <vector>

#include "formats/cuprof/chunk.h"
#include "trace/column.h"
#include "trace/trace.h"

namespace cuprof {

// Adds nothing if all values are zero. Overwrites `values`.
void encode_column(const Column& column, std::span<uint64_t> values, Payload& payload);

// The columns found in one payload, which must outlive this.
class StoredColumns {
 public:
  StoredColumns(std::string_view payload, size_t rows);

  [[nodiscard]] bool well_formed() const { return well_formed_; }

  // So few that their values and their rows stay in the nearest cache from column to column.
  static constexpr size_t kRowsAtOnce = 256;

  // The values from row `first` on, which must follow those of the last call for this column.
  // Empty if the column is absent. Valid until the next call.
  std::span<const uint64_t> decode(uint8_t tag, size_t first);

 private:
  std::array<std::string_view, 256> by_tag_{};
  std::array<uint64_t, 256> last_by_tag_;
  std::array<uint64_t, kRowsAtOnce> values_;
  size_t rows_;
  bool well_formed_ = false;
};

template <class Row>
Payload encode_rows(std::span<const Row> rows) {
  Payload payload;
  std::vector<uint64_t> values(rows.size());
  Row::columns([&](const Column& column, auto member) {
    for (size_t i = 0; i < rows.size(); ++i) values[i] = static_cast<uint64_t>(rows[i].*member);
    encode_column(column, values, payload);
  });
  return payload;
}

// `rows` must be blank. False if the payload does not hold that many.
template <class Row>
bool decode_rows(std::string_view payload, ColumnNames wanted, std::span<Row> rows) {
  StoredColumns stored(payload, rows.size());
  if (!stored.well_formed()) return false;
  std::bitset<256> is_wanted;
  Row::columns([&]<class Value, class Owner>(const Column& column, Value Owner::*) {
    is_wanted[column.tag] = wanted.empty() || std::is_same_v<Owner, Event> ||
                            std::ranges::find(wanted, column.name) != wanted.end();
  });
  for (size_t first = 0; first < rows.size(); first += StoredColumns::kRowsAtOnce) {
    Row::columns([&]<class Value, class Owner>(const Column& column, Value Owner::* member) {
      if (!is_wanted[column.tag]) return;
      Row* row = &rows[first];
      for (const uint64_t value : stored.decode(column.tag, first))
        row++->*member = static_cast<Value>(value);
    });
  }
  return true;
}

}  // namespace cuprof
