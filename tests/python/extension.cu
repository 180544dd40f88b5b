#include <torch/extension.h>

template <class scalar_t>
__global__ void scale_rows(torch::PackedTensorAccessor32<scalar_t, 2, torch::RestrictPtrTraits> table,
                           const scalar_t* factors) {
  table[blockIdx.x][threadIdx.x] *= factors[blockIdx.x];
}

void scale(torch::Tensor table, torch::Tensor factors) {
  AT_DISPATCH_FLOATING_TYPES_AND(at::kBFloat16, table.scalar_type(), "scale", [&] {
    scale_rows<scalar_t><<<table.size(0), table.size(1)>>>(
        table.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(), factors.data_ptr<scalar_t>());
  });
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("scale", scale); }
