#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"

// What fusing and rounding did in one launch. Counts of runs are in threads.
namespace lanewise::results {

// Who asked for a fused multiply-add. A routine is a division, a square root or a function of the math library.
enum class Origin : std::uint8_t { kCompiler, kAuthor, kRoutine };
LANEWISE_ENUM_NAMES(Origin, "compiler", "author", "routine")

// One run of a * b + c. Where c is a product that was rounded first, `rounded_factors` holds its two factors.
struct FusedRun {
  double a = 0, b = 0, c = 0;
  std::vector<double> rounded_factors;
  double fused = 0, unfused = 0;
  LANEWISE_FIELDS(a, b, c, rounded_factors, fused, unfused)
};

// Against the precise value. Results whose precise value is zero have no ulp, and are counted apart.
struct UlpError {
  double worst = 0, mean = 0;
  std::uint64_t missed_zeros = 0;
  LANEWISE_FIELDS(worst, mean, missed_zeros)
};

// The error of each way to write a multiply-add, on runs in which the fused and the unfused result differ.
struct FormErrors {
  std::uint64_t runs = 0;
  UlpError fused, unfused;
  std::optional<UlpError> kahan;
  LANEWISE_FIELDS(runs, fused, unfused, kahan)
};

// The fused multiply-adds of one origin and precision on one line.
struct Fusion {
  std::string file;
  int line = 0;
  std::vector<std::uint32_t> instructions;  // into Listing::instructions; the example's comes first
  Origin origin = Origin::kCompiler;
  std::string precision;                       // "fp32"
  std::string fused_product, rounded_product;  // "p[i] * q[i]"; the second is empty where the addend is no product
  std::uint64_t runs = 0;
  std::uint64_t differing = 0, over_2_ulps = 0;  // from the unfused result; counted for the compiler's only
  std::optional<FusedRun> example;
  std::optional<FormErrors> errors;
  LANEWISE_FIELDS(file, line, instructions, origin, precision, fused_product, rounded_product, runs, differing,
                  over_2_ulps, example, errors)
};

// The values of one precision that the launch wrote to one allocation.
struct OutputBuffer {
  std::string name;
  std::string precision;  // "other" for integers and whatever else the kernel did not compute in floating point
  std::uint64_t values = 0;
  std::uint64_t not_finite = 0, not_finite_unfused = 0;
  std::uint64_t differing = 0;  // between the two runs
  std::optional<UlpError> error, error_unfused;
  LANEWISE_FIELDS(name, precision, values, not_finite, not_finite_unfused, differing, error, error_unfused)
};

struct Cancellation {
  std::string file;
  int line = 0;
  std::uint32_t instruction = 0;
  double mean_bits_lost = 0;
  std::uint32_t most_bits_lost = 0;
  std::uint32_t significand_bits = 0;
  LANEWISE_FIELDS(file, line, instruction, mean_bits_lost, most_bits_lost, significand_bits)
};

// An instruction that made a NaN of numbers, or an infinity of finite ones.
struct Birth {
  std::string file;
  int line = 0;
  std::uint32_t instruction = 0;
  std::string operation;  // "square root"
  std::string precision;
  std::vector<double> operands;  // the first time, in block order
  double result = 0;
  std::uint64_t runs = 0;
  LANEWISE_FIELDS(file, line, instruction, operation, precision, operands, result, runs)
};

// An input that the search chose.
struct FoundInput {
  std::string name;  // "b", "p[1]"
  std::string precision;
  double value = 0;
  LANEWISE_FIELDS(name, precision, value)
};

struct Numerics {
  bool origins_settled = false;  // by a second build; otherwise they are judged from the code
  // Where only these blocks ran in higher precision, errors, cancellations, births and counts of runs are theirs.
  std::optional<std::uint64_t> followed_blocks;
  std::vector<Fusion> fusions;
  std::vector<OutputBuffer> outputs;
  std::vector<Cancellation> cancellations;  // worst first
  std::vector<Birth> births;
  std::vector<FoundInput> inputs;
  LANEWISE_FIELDS(origins_settled, followed_blocks, fusions, outputs, cancellations, births, inputs)
};

// With as many digits as tell the values of that precision apart.
std::string value_text(double value, std::string_view precision);
std::string ulps_text(double ulps);

}  // namespace lanewise::results
