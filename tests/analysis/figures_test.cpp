#include "analysis/counters/figures.h"

#include <gtest/gtest.h>

#include "analysis/counters/variants.h"
#include "trace/reading_names.h"

namespace cuprof {
namespace {

Metrics figures_of_a_kernel_that_stores(double sectors) {
  Metrics metrics{{"dram__bytes.sum", 8000},
                  {"dram__bytes_read.sum", 4000},
                  {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", 60},
                  {"lts__t_sectors_srcunit_tex_op_write.sum", sectors},
                  {"lts__t_sectors_srcunit_tex_op_atom.sum", 0},
                  {"lts__t_sectors_srcunit_tex_op_red.sum", 0},
                  {"lts__t_sectors_srcunit_tex_lookup_hit.sum", 30},
                  {"lts__t_sectors_srcunit_tex_lookup_miss.sum", 90}};
  add_figures(metrics);
  return metrics;
}

TEST(Figures, write_backs_beyond_what_a_kernel_stored_are_not_its_own) {
  const Metrics reads = figures_of_a_kernel_that_stores(0);
  EXPECT_EQ(reads.at("dram_bytes"), 4000);
  EXPECT_EQ(reads.at("dram_pct"), 30);
  const Metrics copies = figures_of_a_kernel_that_stores(200);
  EXPECT_EQ(copies.at("dram_bytes"), 8000);
  EXPECT_EQ(copies.at("dram_pct"), 60);
}

TEST(Figures, a_hit_rate_never_passes_a_hundred) {
  EXPECT_EQ(figures_of_a_kernel_that_stores(0).at("l2_hit_pct"), 25);
  Metrics across_passes{{"lts__t_sector_hit_rate.pct", 101}};
  add_figures(across_passes);
  EXPECT_EQ(across_passes.at("l2_hit_pct"), 100);
}

TEST(Figures, only_a_real_duration_makes_a_kernel_too_short) {
  const auto limit_after = [](double duration_ns) {
    KernelVariant variant;
    variant.metrics = {{"sm_pct", 5}, {"dram_pct", 5}, {std::string(kKernelDuration), duration_ns}};
    return judge(variant).limit;
  };
  EXPECT_EQ(limit_after(2000), "too-small");
  EXPECT_EQ(limit_after(0), "latency");
  EXPECT_EQ(limit_after(-3e48), "latency");
}

}  // namespace
}  // namespace cuprof
