// Descriptors for the tensor copy engine.
#include "exec/async/tensor_map.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/api/driver.hpp"
#include "runtime/preload/reporting.hpp"

namespace lanewise::runtime {
namespace {

void store_tensor_map(CUtensorMap* place, const exec::TensorMap& map) {
  if (const std::optional<std::string> problem = exec::tensor_map_problem(map)) {
    note(fmt::format("A tensor map was refused with CUDA_ERROR_INVALID_VALUE: {}.", *problem));
    throw Refusal{cudaErrorInvalidValue};
  }
  std::memcpy(&at(place), exec::encode_tensor_map(map).data(), sizeof(exec::TensorMapBits));
}

}  // namespace

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* place, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return driver_call([&] {
    require(rank >= 1 && rank <= exec::kMostTensorDimensions);
    exec::TensorMap map{.address = reinterpret_cast<std::uint64_t>(address),
                        .type = static_cast<exec::TensorMap::Type>(type),
                        .rank = rank,
                        .interleave = interleave,
                        .swizzle = swizzle,
                        .l2_promotion = promotion,
                        .fills_with_nan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE};
    std::copy_n(&at(extents), rank, map.extents.begin());
    if (rank > 1) std::copy_n(&at(strides), rank - 1, map.strides.begin());
    std::copy_n(&at(box), rank, map.box.begin());
    std::copy_n(&at(steps), rank, map.steps.begin());
    store_tensor_map(place, map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* place, void* address) {
  return driver_call([&] {
    exec::TensorMapBits bits;
    std::memcpy(bits.data(), &at(place), sizeof bits);
    exec::TensorMap map = exec::decode_tensor_map(bits);
    map.address = reinterpret_cast<std::uint64_t>(address);
    store_tensor_map(place, map);
  });
}

}  // extern "C"
}  // namespace lanewise::runtime
