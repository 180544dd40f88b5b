#include "runtime/program.hpp"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/process.hpp"
#include "base/scan.hpp"
#include "base/wording.hpp"
#include "load/elf.hpp"
#include "runtime/program_run.hpp"

namespace lanewise::runtime {
namespace {

constexpr int kDefaultSmVersion = 90;

bool is_python(std::string_view path) {
  const std::string_view name = base_name(path);
  const std::string_view unversioned = name.substr(0, name.find_last_not_of("0123456789.") + 1);
  return name.ends_with(".py") || unversioned == "python" || name == "torchrun" || name == "pytest";
}

// Unlike a shell, this takes a bare name from the current folder too.
std::string located(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  if (std::filesystem::is_regular_file(name)) return "./" + name;
  if (const std::optional<std::string> path = find_on_path(name)) return *path;
  throw bad_input("cannot run {}: there is no such file here or on PATH", name);
}

std::vector<std::byte> built(std::vector<std::string> inputs, int sm_version, load::BuildOptions options) {
  // The stand-in serves for both of NVIDIA's libraries, and comes before the static one, which is then left out.
  inputs.push_back(preload_library());
  std::erase_if(options.nvcc_flags, [](const std::string& flag) { return flag == "-lcuda" || flag == "-lcudart"; });
  try {
    return load::compile_program(inputs, sm_version, options);
  } catch (const Error& failure) {
    if (!scan::contains(failure.what(), "undefined reference to `main'")) throw;
    throw bad_input("{} has no main function. 'lanewise analyze' runs kernels without one", inputs.front());
  }
}

}  // namespace

Program::Program(const std::vector<std::string>& inputs, const std::optional<std::string>& chosen_gpu,
                 const load::BuildOptions& build) {
  if (is_python(inputs.front())) throw python_refusal();
  const auto source = std::ranges::find_if(inputs, load::is_source);
  if (source == inputs.end()) {
    if (inputs.size() > 1) throw bad_input("{} is not a source; a program's own arguments go after --", inputs[1]);
    executable_ = located(inputs.front());
    inspect(inputs.front());
    choose_gpu(chosen_gpu);
    return;
  }
  choose_gpu(chosen_gpu);
  executable_ = scratch_.emplace() / std::filesystem::path(*source).stem().string();
  write_file(executable_, as_text(built(inputs, gpu_.sm_version, build)));
  chmod(executable_.c_str(), S_IRWXU);
  inspect(*source);
}

void Program::inspect(const std::string& name) {
  const std::span<const std::byte> bytes = file_.emplace(executable_).bytes();
  if (file_->text().starts_with("#!")) return;
  const auto not_a_program = [&] {
    return bad_input(
        "{} is not a Linux program or a source. 'lanewise analyze' reads kernels alone, from PTX, cubins, objects, "
        "libraries and listings",
        name);
  };
  if (!load::is_elf(bytes)) throw not_a_program();
  try {
    code_ = load::find_device_code(bytes);
  } catch (const Error& error) {
    throw bad_input("{}: {}", name, error.what());
  }
  const load::ElfFile elf(bytes);
  if (elf.sections.empty() || elf.section(".interp") != nullptr) return;
  if (elf.type != ET_EXEC || elf.machine == EM_CUDA) throw not_a_program();
  if (!code_.empty())
    throw unsupported("{} is linked with -static, so its CUDA calls cannot be reached. Link it without", name);
}

void Program::choose_gpu(const std::optional<std::string>& chosen) {
  int own_version = code_.empty() ? kDefaultSmVersion : 0;
  for (const load::FatBinary& binary : code_)
    for (const load::Image& image : binary.images) own_version = std::max(own_version, image.sm_version);
  if (std::ranges::any_of(code_, [](const load::FatBinary& binary) { return binary.image_for(kDefaultSmVersion); }))
    own_version = kDefaultSmVersion;
  gpu_name_ = chosen ? *chosen : gpu::default_name(own_version);
  gpu_ = gpu::find(gpu_name_);
  if (gpu_.vendor != gpu::Vendor::kNvidia)
    throw bad_input("CUDA programs do not run on the {}; 'lanewise analyze' reads AMD kernels", gpu_.product);
  // The program may change its folder before it reads the file.
  if (std::ranges::count(gpu::built_in_names(), gpu_name_) == 0 && std::filesystem::is_regular_file(gpu_name_))
    gpu_name_ = std::filesystem::absolute(gpu_name_);
}

void Program::prefetch() const {
  // Beyond these, the work would more likely delay the report than speed it.
  constexpr std::size_t kMostUnits = 3, kMostBytes = 1 << 20;
  if (code_.size() > kMostUnits) return;
  try {
    for (const load::FatBinary& binary : code_) {
      const load::Image* image = binary.image_for(gpu_.sm_version);
      if (image == nullptr || std::max(image->stored.size(), image->unpacked_bytes) > kMostBytes) continue;
      const auto module = load::load_image(*image, gpu_.sm_version);
      if (!module->kernels.empty()) module->prepare({&module->kernels.front()});
    }
  } catch (const std::exception&) {
    // The program meets the same failure, if it uses that code, and reports it.
  }
}

}  // namespace lanewise::runtime
