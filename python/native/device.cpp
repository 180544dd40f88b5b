#include "session/device.hpp"

#include <algorithm>
#include <mutex>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/kernel_name.hpp"
#include "base/scan.hpp"
#include "bindings.hpp"
#include "exec/async/tensor_map.hpp"
#include "load/binary.hpp"
#include "load/compile.hpp"
#include "load/declarations.hpp"
#include "load/scalar.hpp"
#include "results/provenance.hpp"

namespace lanewise::python {
namespace {

using ModulePointer = std::shared_ptr<const load::Module>;

// Its address and bytes, and how far it lies past the start of the allocation that it is part of.
using Loan = std::tuple<std::uintptr_t, std::uint64_t, std::uint64_t>;

struct KernelParameter {
  std::string name, type;  // empty where unknown
  std::string dtype;       // of its value or of what it points to, where that is a plain number
  std::uint32_t offset = 0, bytes = 0;
};

struct LoadedKernel {
  ModulePointer module;
  const load::Kernel* kernel = nullptr;
};

struct Outcome {
  std::shared_ptr<ReportedLaunch> launch;
  bool failed = false;
  std::string output, errors;
};

std::string dtype_of(std::string_view type) {
  if (type.empty() || type.find('*') != type.rfind('*')) return {};
  if (scan::contains(type, "GenericPackedTensorAccessor<")) {
    // Its last arguments are the element, the rank, the pointer's traits and the index.
    for (int dropped = 0; dropped < 3; ++dropped) type = type.substr(0, type.rfind(','));
    type.remove_prefix(type.find_last_of(",<") + 1);
  }
  const std::optional<load::BuiltInType> plain = load::built_in_type(type.substr(0, type.find('*')));
  return plain && plain->lanes == 1 ? plain->scalar.name() : "";
}

// The types come from the mangled name. The source adds the names, and the types of an extern "C" kernel.
std::vector<KernelParameter> parameters_of(const LoadedKernel& loaded, std::string_view source) {
  const load::Kernel& kernel = *loaded.kernel;
  const std::size_t count = kernel.parameters.size();
  std::vector<load::Declaration> mangled =
      load::signature_parameters(demangled(kernel.name)).value_or(std::vector<load::Declaration>());
  std::vector<load::Declaration> written;
  for (load::FunctionDeclaration& function : load::declared_functions(load::without_comments(source), "__global__"))
    if (function.name == function_name(kernel.name) && function.parameters.size() == count)
      written = std::move(function.parameters);
  written.resize(count);

  std::vector<KernelParameter> parameters;
  for (std::size_t index = 0; index < count; ++index) {
    const std::string& type = (mangled.size() == count ? mangled : written)[index].type;
    parameters.push_back(
        {written[index].name, type, dtype_of(type), kernel.parameters[index].offset, kernel.parameters[index].bytes});
  }
  return parameters;
}

// Lends the caller's arrays to the device for one launch.
class Loans {
 public:
  Loans(exec::Memory& memory, const std::vector<Loan>& loans) : memory_(memory) {
    for (const auto& [address, bytes, offset] : loans)
      if (auto* start = reinterpret_cast<void*>(address); memory.borrow(start, bytes, offset)) lent_.push_back(start);
  }
  Loans(const Loans&) = delete;
  Loans& operator=(const Loans&) = delete;
  ~Loans() {
    for (const void* start : lent_) memory_.release(start);
  }

 private:
  exec::Memory& memory_;
  std::vector<const void*> lent_;
};

// A session::Device that any Python thread may use. Its methods run without the GIL.
class SharedDevice {
 public:
  SharedDevice(const std::string& gpu, unsigned threads, bool check_races, std::uint64_t instruction_limit)
      : device_(nvidia_card(gpu), {.threads = threads,
                                   .instruction_limit = instruction_limit,
                                   .check_races = check_races,
                                   .progress = [this](double) { return !interrupted(); }}),
        provenance_(results::provenance_of(device_.gpu(), "")) {}

  const gpu::Gpu& gpu() const { return device_.gpu(); }

  std::vector<LoadedKernel> load_image(std::span<const std::byte> file) const {
    std::vector<LoadedKernel> kernels;
    std::string others;
    for (const load::FatBinary& binary : load::find_device_code(file)) {
      if (const load::Image* image = binary.image_for(gpu().sm_version)) {
        add_kernels(load::load_image(*image, gpu().sm_version), kernels);
      } else {
        others = binary.architectures();
      }
    }
    if (kernels.empty() && !others.empty())
      throw bad_input("the code is for {}, which {} (sm_{}) does not run", others, gpu().name, gpu().sm_version);
    return kernels;
  }

  std::vector<LoadedKernel> load_file(const std::string& path, const load::BuildOptions& options) const {
    if (load::is_source(path)) return load_image(load::compile_kernels(path, gpu().sm_version, options));
    return load_image(FileContents(path).bytes());
  }

  std::optional<std::span<std::byte>> variable(const LoadedKernel& beside, std::string_view name) {
    const std::lock_guard lock(mutex_);
    return device_.variable(linked(beside.module), name);
  }

  Outcome launch(const LoadedKernel& loaded, const session::LaunchRequest& request, const std::vector<Loan>& loans) {
    const std::lock_guard lock(mutex_);
    const Loans lent(device_.memory(), loans);
    session::LaunchOutcome outcome = device_.launch(linked(loaded.module), *loaded.kernel, request);
    if (interruption_) std::rethrow_exception(std::exchange(interruption_, nullptr));
    auto launch = std::make_shared<ReportedLaunch>(ReportedLaunch{std::move(outcome.report).value(), provenance_});
    launch->provenance.nvcc_version = loaded.module->compiler_version;
    const bool failed =
        outcome.status != session::LaunchStatus::kSuccess ||
        std::any_of(launch->findings.begin(), launch->findings.end(),
                    [](const results::Finding& finding) { return finding.severity == results::Severity::kError; });
    return {std::move(launch), failed, std::move(outcome.output), std::move(outcome.errors)};
  }

 private:
  static gpu::Gpu nvidia_card(const std::string& name) {
    gpu::Gpu card = gpu::find(name);
    if (card.vendor != gpu::Vendor::kNvidia)
      throw unsupported("code for {} can be analysed but not run; see `lanewise analyze`", name);
    return card;
  }

  static void add_kernels(const ModulePointer& module, std::vector<LoadedKernel>& kernels) {
    for (const load::Kernel& kernel : module->kernels) kernels.push_back({module, &kernel});
  }

  session::LinkedModule& linked(const ModulePointer& module) {
    auto found = linked_.find(module);
    if (found == linked_.end()) found = linked_.emplace(module, &device_.link(module)).first;
    return *found->second;
  }

  bool interrupted() {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) interruption_ = std::make_exception_ptr(nb::python_error());
    return interruption_ != nullptr;
  }

  session::Device device_;
  results::Provenance provenance_;
  std::mutex mutex_;
  std::map<ModulePointer, session::LinkedModule*> linked_;
  std::exception_ptr interruption_;
};

std::span<const std::byte> bytes_in(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

// Dimension 0 is the contiguous one, and `strides` are the bytes of the others.
nb::bytes tensor_map(std::uint64_t address, std::uint32_t element_type, const std::vector<std::uint64_t>& sizes,
                     const std::vector<std::uint64_t>& strides, const std::vector<std::uint32_t>& box,
                     std::uint32_t swizzle, bool fills_with_nan) {
  if (sizes.size() > exec::kMostTensorDimensions || strides.size() + 1 != sizes.size() || box.size() != sizes.size())
    throw bad_input("a tensor map has 1 to {} dimensions", exec::kMostTensorDimensions);
  exec::TensorMap map{.address = address,
                      .type = static_cast<exec::TensorMap::Type>(element_type),
                      .rank = static_cast<std::uint32_t>(sizes.size()),
                      .swizzle = swizzle,
                      .fills_with_nan = fills_with_nan};
  std::copy(sizes.begin(), sizes.end(), map.extents.begin());
  std::copy(strides.begin(), strides.end(), map.strides.begin());
  std::copy(box.begin(), box.end(), map.box.begin());
  if (const std::optional<std::string> problem = exec::tensor_map_problem(map)) throw bad_input("{}", *problem);
  const exec::TensorMapBits bits = exec::encode_tensor_map(map);
  return nb::bytes(bits.data(), sizeof bits);
}

void bind_kernel(nb::module_& module) {
  nb::class_<KernelParameter>(module, "Parameter")
      .def_ro("name", &KernelParameter::name)
      .def_ro("type", &KernelParameter::type)
      .def_ro("dtype", &KernelParameter::dtype)
      .def_ro("offset", &KernelParameter::offset)
      .def_ro("bytes", &KernelParameter::bytes);
  nb::class_<LoadedKernel>(module, "LoadedKernel")
      .def_prop_ro("mangled", [](const LoadedKernel& self) { return self.kernel->name; })
      .def_prop_ro("signature", [](const LoadedKernel& self) { return demangled(self.kernel->name); })
      .def_prop_ro("name", [](const LoadedKernel& self) { return function_name(self.kernel->name); })
      .def("parameters", parameters_of);
  nb::class_<Outcome>(module, "Outcome")
      .def_ro("launch", &Outcome::launch)
      .def_ro("failed", &Outcome::failed)
      .def_prop_ro("output", [](const Outcome& self) { return nb::bytes(self.output.data(), self.output.size()); })
      .def_ro("errors", &Outcome::errors);
}

}  // namespace

void bind_device(nb::module_& module) {
  using Strings = std::vector<std::string>;
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
  bind_kernel(module);
  module.def("tensor_map", tensor_map, nb::arg("address"), nb::arg("element_type"), nb::arg("sizes"),
             nb::arg("strides"), nb::arg("box"), nb::arg("swizzle"), nb::arg("fills_with_nan"));
  nb::class_<SharedDevice>(module, "Device")
      .def(nb::init<const std::string&, unsigned, bool, std::uint64_t>())
      .def_prop_ro("name", [](const SharedDevice& self) { return self.gpu().name; })
      .def_prop_ro("sm_version", [](const SharedDevice& self) { return self.gpu().sm_version; })
      .def_prop_ro("shared_bytes_per_block",
                   [](const SharedDevice& self) { return self.gpu().limits.shared_bytes_per_block_opt_in; })
      .def("load_image",
           [](const SharedDevice& self, const nb::bytes& image) { return self.load_image(bytes_in(image)); })
      .def(
          "load_file",
          [](const SharedDevice& self, const std::string& path, Strings include, Strings define, Strings flags) {
            return self.load_file(path, {std::move(include), std::move(define), std::move(flags)});
          },
          WithoutGil())
      .def(
          "variable",
          [](SharedDevice& self, const LoadedKernel& beside, std::string_view name) {
            const auto found = self.variable(beside, name);
            return found ? std::optional(std::tuple(reinterpret_cast<std::uintptr_t>(found->data()), found->size()))
                         : std::nullopt;
          },
          WithoutGil())
      .def("launch",
           [](SharedDevice& self, const LoadedKernel& kernel, Dim3 grid, Dim3 block, Dim3 cluster, std::uint32_t shared,
              bool cooperative, const nb::bytes& parameters, const std::vector<Loan>& loans) {
             // Shared memory beyond 48 KB needs no separate opting in here.
             const std::uint32_t most = self.gpu().limits.shared_bytes_per_block_opt_in;
             const session::LaunchRequest request{
                 .grid = grid,
                 .block = block,
                 .cluster = cluster,
                 .dynamic_shared_bytes = shared,
                 .dynamic_shared_limit = most - std::min(most, kernel.kernel->static_shared_bytes),
                 .cooperative = cooperative,
                 .parameters = bytes_in(parameters)};
             const nb::gil_scoped_release released;
             return self.launch(kernel, request, loans);
           });
}

}  // namespace lanewise::python
