#include "report/summary/summary.h"

#include "questions/registry.h"
#include "report/groups.h"
#include "report/host_functions.h"

namespace cuprof {
namespace {

constexpr ChoiceOption kBy{"by", "name|site|op|module|shape|pass|kind|function",
                           "Group GPU and waiting time by source line, PyTorch operator, module, "
                           "shape or pass, or kind of work; or the CPU's time by function"};

GroupBy grouping_named(std::string_view word) {
  if (word == "site") return GroupBy::kSite;
  if (word == "op") return GroupBy::kOperator;
  if (word == "module") return GroupBy::kModule;
  if (word == "pass") return GroupBy::kPass;
  return word == "shape" ? GroupBy::kShape : GroupBy::kKind;
}

Document answer_summary(TraceSource& source, const Arguments& arguments) {
  const Selection selection = arguments.selection();
  const std::string word = arguments[kBy].value_or("name");
  if (word == "name") return summary_document(source.summary(selection));
  if (word == "function")
    return source.with_caveats(
        host_functions_document(rank_host_functions(*source.trace(), selection)));
  const GroupBy by = grouping_named(word);
  const std::shared_ptr<const Trace> trace = source.trace();
  std::vector<Group> instances;
  if (by == GroupBy::kModule) instances = group_time(*trace, selection, GroupBy::kModuleTree);
  return source.with_caveats(
      groups_document(group_time(*trace, selection, by), by, std::move(instances)));
}

}  // namespace

Question summary_question() {
  return {.name = "summary",
          .purpose = "Prints a trace's time by kernel, copy, call and range",
          .examples =
              "cuprof summary app.1.cuprof\n"
              "cuprof summary app.1.cuprof --range step --top 20\n"
              "cuprof summary app.1.cuprof --from 2s --format json\n"
              "cuprof summary run.*.cuprof",
          .options = {kFrom, kUntil, kRange, kBy},
          .top_help = "Rows of each table in text; 0 shows all",
          .answer = answer_summary};
}

}  // namespace cuprof
