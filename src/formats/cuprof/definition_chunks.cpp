#include "formats/cuprof/definition_chunks.h"

#include <cstring>

#include "formats/cuprof/column_codec.h"

namespace cuprof {
namespace {

constexpr size_t kStringBytesPerChunk = size_t{1} << 20U;

// Far above any real trace; it bounds the memory that a small, made-up file can claim.
constexpr uint64_t kMaxRowsPerTable = uint64_t{1} << 25U;

void append_twice(std::string& out, Table table, size_t first_id, size_t rows,
                  const Payload& payload) {
  const std::string chunk = pack_chunk(
      {.rows = static_cast<uint32_t>(rows), .table = table, .first_id = first_id}, payload);
  out += chunk;
  out += chunk;
}

void pack_strings(std::string& out, const StringTable& strings, size_t next) {
  while (next < strings.size()) {
    const size_t first = next;
    Payload payload;
    while (next < strings.size() && next - first < kMaxChunkRows &&
           payload.bytes.size() < kStringBytesPerChunk) {
      const std::string_view text = strings[static_cast<StringId>(next++)];
      const auto length = static_cast<uint32_t>(text.size());
      payload.bytes.append(reinterpret_cast<const char*>(&length), sizeof length).append(text);
    }
    append_twice(out, Table::kStrings, first, next - first, payload);
  }
}

}  // namespace

std::string pack_changed_definitions(Definitions& definitions, size_t first_string) {
  std::string out;
  pack_strings(out, definitions.strings, first_string);
  DefinitionTypes::for_each([&]<class Row>() {
    size_t first = definitions.table<Row>().take_first_change();
    if (first == 0) return;
    std::span<const Row> rest = definitions.all<Row>().subspan(first - 1);
    // At least one chunk, since one without rows is how a table shrinks.
    for (bool more = true; more; more = !rest.empty()) {
      const auto rows = rest.first(std::min<size_t>(rest.size(), kMaxChunkRows));
      append_twice(out, Row::kTable, first, rows.size(), encode_rows(rows));
      first += rows.size();
      rest = rest.subspan(rows.size());
    }
  });
  return out;
}

bool DefinitionLoader::load(const ChunkHeader& header, std::string_view payload) {
  if (header.table == Table::kStrings) return load_strings(header, payload);
  bool loaded = true;
  DefinitionTypes::for_each([&]<class Row>() {
    if (header.table == Row::kTable) loaded = load_rows<Row>(header, payload);
  });
  return loaded;
}

void DefinitionLoader::note_damage(uint64_t bytes) {
  missing_rows_allowed_ += (bytes / sizeof(ChunkHeader) + 1) * kMaxChunkRows;
}

bool DefinitionLoader::may_start_at(uint64_t first_id, size_t table_size) {
  if (first_id == 0 || first_id > kMaxRowsPerTable) return false;
  const uint64_t missing = first_id > table_size ? first_id - table_size : 0;
  if (missing > missing_rows_allowed_) return false;
  missing_rows_allowed_ -= missing;
  return true;
}

bool DefinitionLoader::load_strings(const ChunkHeader& header, std::string_view payload) {
  StringTable& strings = definitions_->strings;
  if (!may_start_at(header.first_id, strings.size())) return false;
  while (strings.size() < header.first_id) strings.append({});
  for (uint64_t id = header.first_id; id < header.first_id + header.rows; ++id) {
    uint32_t length = 0;
    if (payload.size() < sizeof length) return false;
    std::memcpy(&length, payload.data(), sizeof length);
    payload.remove_prefix(sizeof length);
    if (payload.size() < length) return false;
    if (id == strings.size()) strings.append(payload.substr(0, length));
    payload.remove_prefix(length);
  }
  return true;
}

template <class Row>
bool DefinitionLoader::load_rows(const ChunkHeader& header, std::string_view payload) {
  std::vector<Row> rows(header.rows);
  if (!decode_rows<Row>(payload, rows) ||
      !may_start_at(header.first_id, definitions_->all<Row>().size() + 1)) {
    return false;
  }
  if (Row::kTable == Table::kRun && (header.first_id != 1 || rows.size() != 1)) return false;
  definitions_->table<Row>().replace_from(header.first_id, rows);
  return true;
}

}  // namespace cuprof
