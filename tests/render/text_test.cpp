// The pieces that all reports are made of.
#include <gtest/gtest.h>

#include <array>
#include <set>

#include "base/json_writer.h"
#include "base/units.h"
#include "gpu/kernel_name.h"
#include "render/csv_writer.h"
#include "render/short_names.h"
#include "render/terminal.h"
#include "support/printed.h"
#include "trace/sites.h"

namespace cuprof {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kGelu =
    "void at::native::vectorized_elementwise_kernel<4, at::native::GeluCUDAKernelImpl(at::"
    "TensorIteratorBase&, at::native::GeluType)::{lambda()#2}::operator()() const::{lambda(c10::"
    "BFloat16)#1}, std::array<char*, 2ul> >(int, std::array<char*, 2ul>)";
constexpr std::string_view kMultiply =
    "void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, float, "
    "float, at::native::binary_internal::MulFunctor<float> >, at::detail::Array<char*, 3> >(int)";
constexpr std::string_view kCutlass =
    "void cutlass::Kernel2<cutlass_80_wmma_tensorop_bf16_s161616gemm_bf16_32x32_128x2_tn_align8>("
    "cutlass_80_wmma_tensorop_bf16_s161616gemm_bf16_32x32_128x2_tn_align8::Params)";
constexpr std::string_view kThrust =
    "void thrust::cuda_cub::core::_kernel_agent<thrust::cuda_cub::__parallel_for::ParallelForAgent<"
    "thrust::cuda_cub::__transform::unary_transform_f<thrust::device_ptr<float>, thrust::cuda_cub::"
    "__transform::no_stencil_tag, thrust::negate<float> >, long> >(long)";

Names shortened(std::vector<std::string_view> names, size_t width) {
  return short_names(names, NameKind::kKernel, width);
}

TEST(KernelNames, are_those_inside_cutlass_also_in_cudnns_copy_of_it) {
  EXPECT_EQ(function_name("void cutlass__5x_cudnn::Kernel<cutlass_tensorop_fprop>(Params)"),
            "cutlass_tensorop_fprop");
  EXPECT_EQ(function_name("void mine::Kernel<cutlass_tensorop_fprop>(Params)"), "Kernel");
}

TEST(Units, change_where_rounding_would_reach_the_next) {
  EXPECT_EQ(format_duration(999), "999 ns");
  EXPECT_EQ(format_duration(999'949), "999.9 µs");
  EXPECT_EQ(format_duration(999'950), "1.0 ms");
  EXPECT_EQ(format_duration(-1'250'000'000), "-1.25 s");
  EXPECT_EQ(format_duration(2'520'000'000'000), "42.0 min");
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(14'500), "14 KiB");
  EXPECT_EQ(format_bytes((1U << 20U) - 1), "1.0 MiB");
  EXPECT_EQ(format_throughput(12'300, 1000), "12.3 GB/s");
  EXPECT_EQ(format_count(1'234'567), "1,234,567");
  EXPECT_EQ(format_share(1, 1000) + format_share(999, 1000) + format_share(1, 0), "<1%>99%");
}

TEST(Terminal, control_characters_and_stray_bytes_are_spelled_out) {
  EXPECT_EQ(terminal_safe("a\x1b[2J\n\x7f"), R"(a\x1b[2J\n\x7f)");
  EXPECT_EQ(terminal_safe("\xc2\x9b \x9b \xc0\x9b \xe2\x80"), R"(\u009b \x9b \xc0\x9b \xe2\x80)");
  EXPECT_EQ(terminal_safe("größe 層"), "größe 層");
}

TEST(Terminal, text_is_cut_between_characters_and_wrapped_between_words) {
  EXPECT_EQ(elide_end("層層層", 4), "層…");
  EXPECT_EQ(elide_middle("abcdefghij", 7), "abcd…ij");
  EXPECT_EQ(paragraph("one two three\n/a/very/long/path", 2, 10),
            "  one two\n  three\n  /a/very/long/path\n");
}

TEST(Terminal, wide_characters_take_two_columns_and_combining_ones_none) {
  EXPECT_EQ(display_width("層🚀"), 4);
  EXPECT_EQ(display_width("e\u0301\u05d1\u05bc"), 2);
  EXPECT_EQ(display_width("µ…█"), 3);
}

TEST(Json, without_a_stream_stays_on_one_line) {
  JsonWriter json;
  json.begin_object().key("ts").literal("1.500").key("rows").begin_array().value(1).value(2);
  EXPECT_EQ(json.end_array().end_object().take(), R"({"ts": 1.500, "rows": [1, 2]})");
  EXPECT_EQ(json.begin_array().end_array().take(), "[]");
  JsonWriter tight(JsonWriter::Spacing::kNone);
  EXPECT_EQ(tight.begin_object().field("a", 1).field("b", 2).end_object().take(),
            R"({"a":1,"b":2})");
}

TEST(Json, is_valid_for_any_bytes) {
  const std::string text = printed([](std::FILE* out) {
    JsonWriter json(out);
    json.begin_array().value("\"\\\x01\xff\xed\xa0\x80é").value(1.0 / 0.0).value(true);
    json.begin_object().field("none", std::optional<int>()).field("n", -3).end_object().end_array();
  });
  EXPECT_EQ(text, R"([
  "\"\\\u0001\ufffd\ufffd\ufffd\ufffdé",
  null,
  true,
  {"none": null, "n": -3}
]
)");
}

TEST(Csv, text_is_quoted_and_never_a_formula_but_numbers_keep_their_sign) {
  const std::string text = printed([](std::FILE* out) {
    constexpr auto kColumns = std::to_array<std::string_view>({"a", "b", "c"});
    CsvWriter csv(out, kColumns);
    csv.field("c", -5).field("a", "=1+1").end_row();
    csv.field("a", " @x").field("b", "f(\"x\", y)").field("c", "\r\n").end_row();
  });
  EXPECT_EQ(text, "a,b,c\n'=1+1,,-5\n' @x,\"f(\"\"x\"\", y)\",\\x0d\\n\n");
}

TEST(Csv, no_formula_follows_a_semicolon) {
  const std::string text = printed([](std::FILE* out) {
    constexpr auto kColumns = std::to_array<std::string_view>({"a"});
    CsvWriter(out, kColumns).field("a", "x;=1+1;\"@y;z;").end_row();
  });
  EXPECT_EQ(text, "a\n\"x;'=1+1;'\"\"@y;z;\"\n");
}

TEST(Sites, a_long_function_loses_its_template_arguments) {
  const Site site{"src/a.cu", 16, "stages<10, 11, 12, 13, 14, 15, 16, 17, 18, 19>(float*)"};
  EXPECT_EQ(site.text(), "a.cu:16 in stages<...>");
}

TEST(KernelNames, lose_parameters_before_namespaces) {
  constexpr std::string_view kName = "void app::(anonymous namespace)::add<float>(int, float*)";
  EXPECT_EQ(shorten_kernel_name(kName, 28), "app::add<float>(int, float*)");
  EXPECT_EQ(shorten_kernel_name(kName, 27), "app::add<float>");
  EXPECT_EQ(shorten_kernel_name(kName, 14), "add<float>");
}

TEST(KernelNames, keep_the_operation) {
  EXPECT_EQ(shortened({kGelu, kMultiply, kCutlass, kThrust}, 60),
            (Names{"vectorized_elementwise_kernel<GeluCUDAKernelImpl, BFloat16>",
                   "vectorized_elementwise_kernel<MulFunctor, float>",
                   "cutlass_80_wmma_tensorop_bf16_s161616gem…x32_128x2_tn_align8",
                   "_kernel_agent<negate, float>"}));
  EXPECT_EQ(shorten_kernel_name(kGelu, 36), "vectorized_elem…<GeluCUDAKernelImpl>");
}

TEST(KernelNames, that_would_look_alike_show_where_they_differ) {
  EXPECT_EQ(shortened({"scale(int, float*, float*)", "scale(int, double*, double*)"}, 20),
            (Names{"scale [float]", "scale [double]"}));
}

TEST(KernelNames, always_fit_and_differ_even_when_broken) {
  std::vector<std::string_view> names{"", "(unnamed)", "\n", "\\n", "))", "<", "a<b(", "::", "::"};
  for (size_t length = 1; length <= kGelu.size(); length += 3) {
    names.push_back(kGelu.substr(0, length));
  }
  for (const size_t width : {8, 24, 45, 80}) {
    const Names shown = shortened(names, width);
    EXPECT_EQ(std::set(shown.begin(), shown.end()).size(), names.size());
    for (const std::string& name : shown) EXPECT_LE(display_width(name), width) << name;
  }
}

}  // namespace
}  // namespace cuprof
