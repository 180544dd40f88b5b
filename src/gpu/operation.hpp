#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lanewise::gpu {

// The classes of work that a GPU file gives a rate and a latency for.
// clang-format off
enum class Operation : std::uint8_t {
  kFp16Add, kFp16Mul, kFp16Fma, kBf16Fma,
  kFp32Add, kFp32Mul, kFp32Fma,
  kFp64Add, kFp64Mul, kFp64Fma,
  kIntAdd, kIntLogic, kIntMul, kIntMulWide, kIntBitCount,
  kSpecial, kConvert32, kConvert64, kShuffle,
  kFp32Sin, kFp32Sqrt, kFp32Reciprocal, kFp32Divide,
  kFp64Sin, kFp64Sqrt, kFp64Reciprocal, kFp64Divide, kIntDivide,
  kTensorFp64, kTensorTf32, kTensorFp16, kTensorBf16, kTensorFp8, kTensorInt8,
};
// clang-format on

struct OperationInfo {
  std::string_view key;  // in the [throughput] and [latency] tables
  std::string_view words;
  int flops;  // of one result; operations, for integers on tensor cores
};

// In the order of Operation.
inline constexpr std::array<OperationInfo, 34> kOperations = {{
    {"fp16_add", "fp16 add", 1},
    {"fp16_mul", "fp16 multiply", 1},
    {"fp16_fma", "fp16 FMA", 2},
    {"bf16_fma", "bf16 FMA", 2},
    {"fp32_add", "fp32 add", 1},
    {"fp32_mul", "fp32 multiply", 1},
    {"fp32_fma", "fp32 FMA", 2},
    {"fp64_add", "fp64 add", 1},
    {"fp64_mul", "fp64 multiply", 1},
    {"fp64_fma", "fp64 FMA", 2},
    {"int_add", "int32 add", 0},
    {"int_logic", "int32 logic, shift, compare", 0},
    {"int_mul", "int32 multiply-add", 0},
    {"int_mul_wide", "int32 multiply to 64 bits", 0},
    {"int_bit_count", "int32 bit count", 0},
    {"special", "fp32 fast sin, rsqrt, reciprocal, exp2, log2", 0},
    {"convert_32", "conversion, 32-bit", 0},
    {"convert_64", "conversion, 64-bit", 0},
    {"shuffle", "warp shuffle", 0},
    {"fp32_sin", "fp32 sin", 0},
    {"fp32_sqrt", "fp32 sqrt", 0},
    {"fp32_reciprocal", "fp32 reciprocal", 0},
    {"fp32_divide", "fp32 division", 0},
    {"fp64_sin", "fp64 sin", 0},
    {"fp64_sqrt", "fp64 sqrt", 0},
    {"fp64_reciprocal", "fp64 reciprocal", 0},
    {"fp64_divide", "fp64 division", 0},
    {"int_divide", "int32 division", 0},
    {"tensor_fp64", "tensor fp64 FMA", 2},
    {"tensor_tf32", "tensor tf32 FMA", 2},
    {"tensor_fp16", "tensor fp16 FMA", 2},
    {"tensor_bf16", "tensor bf16 FMA", 2},
    {"tensor_fp8", "tensor fp8 FMA", 2},
    {"tensor_int8", "tensor int8 multiply-add", 2},
}};

}  // namespace lanewise::gpu
