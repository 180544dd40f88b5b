"""These run where PyTorch is installed. Its CPU build is enough."""

from pathlib import Path

import lanewise
import pytest

torch = pytest.importorskip("torch")


@pytest.mark.parametrize(("name", "dtype"), [("float", torch.float32), ("c10::BFloat16", torch.bfloat16)])
def test_extension_kernel_on_cpu_tensors(name, dtype):
    module = lanewise.load(Path(__file__).with_name("extension.cu"))
    table, factors = torch.randn(4, 64, dtype=dtype), torch.randn(4, dtype=dtype, requires_grad=True)
    expected = table * factors[:, None]
    module[f"scale_rows<{name}>"](4, 64, table, factors)
    assert torch.equal(table, expected)
    with pytest.raises(TypeError, match="holds float64"):
        module[f"scale_rows<{name}>"](4, 64, table.double(), factors)


def test_triton_kernel_on_bfloat16_tensors():
    kernels = pytest.importorskip("kernels", exc_type=ModuleNotFoundError)

    x, y = torch.randn(2, 1000, dtype=torch.bfloat16)
    out = torch.empty_like(x)
    lanewise.run_triton(kernels.vector_add, (1,), x, y, out, 1000, BLOCK=1024)
    assert torch.equal(out, x + y)
