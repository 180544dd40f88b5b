#include <nanobind/ndarray.h>

#include "base/error.hpp"
#include "bindings.hpp"

namespace lanewise::python {
namespace {

// NumPy's name, or PyTorch's for the types that NumPy lacks.
std::string type_name(nb::dlpack::dtype type) {
  constexpr const char* kKinds[] = {"int", "uint", "float", "opaque", "bfloat", "complex"};
  constexpr std::uint8_t kBool = 6, kFloat8E4m3 = 10, kFloat8E5m2 = 12;
  if (type.code < std::size(kKinds)) return kKinds[type.code] + std::to_string(type.bits);
  if (type.code == kFloat8E4m3) return "float8_e4m3fn";
  if (type.code == kFloat8E5m2) return "float8_e5m2";
  return type.code == kBool ? "bool" : "opaque" + std::to_string(type.bits);
}

using AnyArray = nb::ndarray<nb::ro>;

// Holds a DLPack producer's memory for as long as it lives.
struct Exported {
  AnyArray array;
  bool writable = false;
};

void bind_dlpack(nb::module_& module) {
  nb::class_<Exported>(module, "Exported")
      .def("__init__",
           [](Exported* self, nb::handle producer) {
             AnyArray array;
             if (!nb::try_cast(producer, array, false))
               throw nb::type_error("it does not export its memory through DLPack");
             if (array.device_type() != nb::device::cpu::value)
               throw bad_input("an array is on a GPU; kernels run here on CPU memory");
             nb::ndarray<> writable;
             new (self) Exported{array, nb::try_cast(producer, writable, false)};
           })
      .def_ro("writable", &Exported::writable)
      .def_prop_ro("address", [](const Exported& self) { return reinterpret_cast<std::uintptr_t>(self.array.data()); })
      .def_prop_ro("dtype", [](const Exported& self) { return type_name(self.array.dtype()); })
      .def_prop_ro("item_bytes", [](const Exported& self) { return self.array.itemsize(); })
      .def_prop_ro("shape",
                   [](const Exported& self) {
                     return std::vector(self.array.shape_ptr(), self.array.shape_ptr() + self.array.ndim());
                   })
      .def_prop_ro("strides", [](const Exported& self) {
        return std::vector(self.array.stride_ptr(), self.array.stride_ptr() + self.array.ndim());
      });
}

void bind_errors(nb::module_& module) {
  struct Unsupported : Error {};
  static const nb::handle error = nb::exception<Error>(module, "Error");
  static const nb::handle unsupported = nb::exception<Unsupported>(module, "UnsupportedError", error);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& failure) {
      PyErr_SetString((failure.status() == ExitStatus::kUnsupported ? unsupported : error).ptr(), failure.what());
    }
  });
}

}  // namespace
}  // namespace lanewise::python

NB_MODULE(_core, module) {
  using namespace lanewise::python;
  // Devices and their kernels are cached until the interpreter ends.
  nb::set_leak_warnings(false);
  module.attr("version") = LANEWISE_VERSION;
  bind_errors(module);
  bind_dlpack(module);
  bind_report(module);
  bind_device(module);
}
