#include "session/analyze_amd.hpp"

#include <map>
#include <set>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/parallel.hpp"
#include "base/scan.hpp"
#include "base/wording.hpp"
#include "isa/gcn/cost.hpp"
#include "isa/paste.hpp"
#include "isa/vliw/cost.hpp"
#include "load/amd.hpp"
#include "load/binary.hpp"
#include "session/amd_kernel.hpp"

namespace lanewise::session {
namespace {

constexpr const char* kSourceArchitecture = "gfx942";

bool is_amd_architecture(const std::string& name) {
  return name.starts_with("gfx") || scan::is_one_of(name, "r600 r700 evergreen cayman");
}

// A long text shows its vendor early.
bool may_be_amd_text(std::string_view text) {
  constexpr std::size_t kHeadBytes = 1 << 17;
  if (text.size() <= kHeadBytes) return true;
  const std::vector<std::string> head = isa::clean_lines(text.substr(0, kHeadBytes));
  return scan::contains(text.substr(0, kHeadBytes), ".amdgcn_target") || !gcn::scan_functions(head).empty() ||
         !vliw::scan_programs(head).empty();
}

class AmdAnalysis {
 public:
  AmdAnalysis(const std::string& path, const AnalyzeOptions& options) : path_(path), options_(options) {}

  // The AMD architecture that the options ask for, if any.
  std::string chosen_architecture() {
    if (is_amd_architecture(options_.arch)) return options_.arch;
    return options_.gpu && card_for("").amd ? card_for("").amd->architecture : "";
  }

  // False where the text holds no AMD code.
  bool read_text(std::string_view text) {
    const std::vector<std::string> lines = isa::clean_lines(text);
    std::vector<gcn::Function> functions = gcn::scan_functions(lines);
    std::vector<vliw::Program> programs = functions.empty() ? vliw::scan_programs(lines) : std::vector<vliw::Program>();
    const gcn::Workgroup workgroup{
        options_.launch.block ? std::optional<std::uint32_t>(options_.launch.block->volume()) : std::nullopt,
        options_.launch.dynamic_shared_bytes.value_or(0)};
    for (gcn::Function& function : functions) {
      if (const std::string chosen = chosen_architecture();
          chosen.starts_with("gfx") && !function.architecture_stated) {
        function.architecture = chosen;
        function.architecture_stated = true;
      }
      add(function.name, function.architecture,
          [&](const gpu::Gpu& gpu) { return gcn::cost(function, gpu, workgroup, options_.explain); });
    }
    for (vliw::Program& program : programs) {
      if (is_amd_architecture(options_.arch)) program.architecture = options_.arch;
      add(program.name, program.architecture,
          [&](const gpu::Gpu& gpu) { return vliw::cost(program, gpu, options_.explain); });
    }
    return !functions.empty() || !programs.empty();
  }

  void read_objects(std::vector<load::CodeObject> objects) {
    std::set<std::string> present;
    const std::string chosen = chosen_architecture();
    std::erase_if(objects, [&](const load::CodeObject& object) {
      present.insert(object.architecture);
      return !chosen.empty() && !object.architecture.empty() &&
             gpu::default_amd_name(object.architecture) != gpu::default_amd_name(chosen);
    });
    if (objects.empty())
      throw bad_input("{} holds code for {}, but none for {}", path_, listed({present.begin(), present.end()}), chosen);
    std::vector<std::string> texts(objects.size());
    run_jobs(objects.size(), [&](std::size_t index) { texts[index] = load::disassemble_code_object(objects[index]); });
    for (const std::string& text : texts) read_text(text);
  }

  std::vector<results::Kernel> kernels;

 private:
  const gpu::Gpu& card_for(const std::string& architecture) {
    const std::string name = options_.gpu.value_or(gpu::default_amd_name(architecture));
    if (!cards_.contains(name)) cards_.emplace(name, gpu::find(name));
    return cards_.at(name);
  }

  template <class Cost>
  void add(const std::string& name, const std::string& architecture, Cost cost) {
    if (options_.filter && !options_.filter(name)) return;
    const gpu::Gpu& gpu = card_for(architecture);
    const amd::Code code = cost(gpu);
    kernels.push_back({.name = name, .arch = architecture, .file = path_});
    describe_amd_code(code, gpu, options_.trips, options_.explain, kernels.back());
  }

  const std::string& path_;
  const AnalyzeOptions& options_;
  std::map<std::string, gpu::Gpu> cards_;
};

}  // namespace

std::optional<std::vector<results::Kernel>> analyze_amd(const std::string& path, std::span<const std::byte> bytes,
                                                        const AnalyzeOptions& options) {
  AmdAnalysis analysis(path, options);
  if (load::is_amd_source(path) || load::is_source(path)) {
    const std::string chosen = analysis.chosen_architecture();
    if (chosen.empty() && load::is_source(path)) return std::nullopt;
    analysis.read_text(load::compile_for_amd(path, chosen.empty() ? kSourceArchitecture : chosen, options.build));
  } else if (std::vector<load::CodeObject> objects = load::find_code_objects(bytes); !objects.empty()) {
    analysis.read_objects(std::move(objects));
  } else if (load::is_binary(bytes) || !may_be_amd_text(as_text(bytes)) || !analysis.read_text(as_text(bytes))) {
    return std::nullopt;
  }
  return std::move(analysis.kernels);
}

}  // namespace lanewise::session
