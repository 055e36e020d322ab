#include "facts/call_context.h"

#include "facts/operator_works.h"
#include "trace/scan.h"

namespace cuprof {

CallContext context_of(const Trace& trace, const Call& call, int64_t from_ns) {
  const Definitions& all = trace.definitions();
  const CallRoles roles(all.strings);
  LaunchOrigins origins(all);
  CallContext context;
  const auto is_around = [&](const auto& event) {
    return event.thread == call.thread && event.end_ns() > call.start_ns;
  };
  const auto visit = [&]<class Row>(const Row& row) {
    if constexpr (std::is_same_v<Row, Range>) {
      origins.add(row);
      if (row.kind != RangeKind::kOperator || !is_around(row)) return;
      context.operation = all[row.name];
      if (row.shapes != StringId::kNone) context.operation.append(" ").append(all[row.shapes]);
    } else if constexpr (std::is_same_v<Row, Product>) {
      if (context.operation.empty() && is_around(row))
        context.operation = std::string(all[row.name]) + " " + sizes_of(row);
    } else if (const CallRole role = roles[row.name];
               row.id == call.id || is_launch(role) || is_sync(role)) {
      const LaunchOrigin origin = origins.of(row, role);
      if (row.id == call.id)
        context = {origin.pass, origin.stack, origins.path_of(origin.path), context.operation};
    }
  };
  for_each_in_order<Range, Product, Call>(trace, {from_ns, call.start_ns + 1}, visit);
  return context;
}

}  // namespace cuprof
