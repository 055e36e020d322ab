// Prints the groups of `summary --by`, and folded stacks.
#pragma once

#include "analysis/summary/grouping.h"
#include "render/document.h"

namespace cuprof {

// With GroupBy::kModule, `instances` are the groups of kModuleTree.
Document groups_document(std::vector<Group> groups, GroupBy by, std::vector<Group> instances = {});

// A line for each of GroupBy::kStack's groups: its path, and its nanoseconds on the GPU.
std::string render_folded(const std::vector<Group>& groups);

}  // namespace cuprof
