#include "session/analyze.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "base/wording.hpp"
#include "results/provenance.hpp"
#include "session/analyze/dynamics.hpp"
#include "session/analyze/explain.hpp"
#include "session/analyze/launch_plan.hpp"
#include "session/analyze/statics.hpp"
#include "session/analyze_amd.hpp"

namespace lanewise::session {
namespace {

// Running every kernel of a library would take hours, and on guesses alone.
constexpr std::size_t kMostKernelsRun = 32;

class Analysis {
 public:
  Analysis(const AnalyzeOptions& options, bool names_only) : options_(options), names_only_(names_only) {
    for (const std::string& assignment : options.launch.arguments)
      if (assignment.find('=') == std::string::npos) throw bad_input("--arg takes NAME=VALUE, not '{}'", assignment);
  }

  results::Report report_on(const std::vector<std::string>& files) {
    if (files.empty() && options_.wrapping.expressions.empty()) throw bad_input("give a file to read, or --expr");
    report_.command = options_.explain ? "explain" : "analyze";
    report_.inputs = files;
    if (files.empty()) add(find_subjects("", nullptr, options_));
    for (const std::string& file : files) {
      const FileContents contents(file);
      if (auto kernels = analyze_amd(file, contents.bytes(), options_))
        std::move(kernels->begin(), kernels->end(), std::back_inserter(report_.kernels));
      else
        add(find_subjects(file, &contents, options_));
    }
    if (report_.kernels.empty())
      throw bad_input("no kernel has that name; `lanewise analyze --list` shows their names");
    check_argument_names();
    const std::string& card = options_.gpu.value_or(report_.kernels.front().gpu);
    report_.provenance = results::provenance_of(first_gpu_     ? *first_gpu_
                                                : card.empty() ? gpu::Gpu{}
                                                               : gpu::find(card),
                                                compiler_version_);
    return std::move(report_);
  }

 private:
  void add(const Subjects& found) {
    report_.notes.insert(report_.notes.end(), found.notes.begin(), found.notes.end());
    const std::vector<Subject>& subjects = found.kernels;
    if (subjects.empty()) return;
    if (!first_gpu_) first_gpu_ = subjects.front().gpu, compiler_version_ = subjects.front().module->compiler_version;
    const std::size_t first = report_.kernels.size();
    report_.kernels.resize(first + subjects.size());
    const std::span<results::Kernel> kernels = std::span(report_.kernels).subspan(first);
    if (names_only_)
      return static_cast<void>(std::transform(subjects.begin(), subjects.end(), kernels.begin(), identity_of));

    disassemble(subjects);
    const bool wants_run = !options_.static_only && !options_.explain,
               runs = wants_run && subjects.size() <= kMostKernelsRun;
    if (wants_run && !runs)
      report_.notes.push_back(fmt::format("{} has {}, so none was run; -k chooses up to {}.", subjects.front().file,
                                          counted(subjects.size(), "kernel"), kMostKernelsRun));
    if (runs || subjects.size() == 1)
      for (std::size_t index = 0; index < subjects.size(); ++index) kernels[index] = study(subjects[index], runs);
    else
      tbb::parallel_for(std::size_t{0}, subjects.size(),
                        [&](std::size_t index) { kernels[index] = study(subjects[index], false); });
  }

  static void disassemble(const std::vector<Subject>& subjects) {
    std::vector<std::pair<const load::Module*, std::vector<const load::Kernel*>>> modules;
    for (const Subject& subject : subjects) {
      if (subject.from_listing) return;
      if (modules.empty() || modules.back().first != subject.module.get())
        modules.push_back({subject.module.get(), {}});
      modules.back().second.push_back(subject.kernel);
    }
    if (modules.size() == 1) return modules.front().first->prepare(modules.front().second);
    tbb::parallel_for(std::size_t{0}, modules.size(),
                      [&](std::size_t index) { modules[index].first->prepare(modules[index].second); });
  }

  results::Kernel study(const Subject& subject, bool runs) {
    const Study study(subject);
    results::Kernel kernel = static_facts(study);
    if (!runs && !options_.explain) return kernel;
    const DeepStudy deep(study);
    for (const Parameter& parameter : deep.parameters)
      kernel.parameters.push_back({parameter.name, parameter.type,
                                   fmt::format("c[0x0][{:#x}]", subject.kernel->parameter_offset + parameter.offset)});
    if (options_.explain)
      kernel.explanation = explain(deep, options_.control_codes);
    else
      run(deep, kernel);
    return kernel;
  }

  void run(const DeepStudy& deep, results::Kernel& kernel) {
    const Subject& subject = deep.study.subject;
    if (!subject.cannot_run.empty()) return kernel.notes.push_back("Not run. " + subject.cannot_run);
    for (const Parameter& parameter : deep.parameters) parameter_names_.push_back(parameter.name);
    for (const std::string& assignment : options_.launch.arguments)
      if (parameter_named(deep.parameters, assignment) != nullptr) used_arguments_.insert(assignment);
    add_dynamic_facts(deep, options_, kernel);
    // Where only the code was asked about, the static facts are an answer.
    const LaunchSettings& given = options_.launch;
    if (!kernel.unsupported.empty() && report_.incomplete.empty() &&
        (!subject.from_listing || given.grid || given.block || !given.arguments.empty()))
      report_.incomplete = kernel.unsupported;
  }

  void check_argument_names() const {
    for (const std::string& assignment : options_.launch.arguments)
      if (!used_arguments_.contains(assignment))
        throw bad_input("--arg {}: no kernel that was run has that parameter{}", assignment,
                        parameter_names_.empty() ? "" : "; there are " + listed(parameter_names_));
  }

  const AnalyzeOptions& options_;
  bool names_only_;
  results::Report report_;
  std::shared_ptr<const gpu::Gpu> first_gpu_;
  std::string compiler_version_;
  std::vector<std::string> parameter_names_;
  std::set<std::string> used_arguments_;
};

}  // namespace

results::Report analyze(const std::vector<std::string>& files, const AnalyzeOptions& options) {
  return Analysis(options, false).report_on(files);
}

results::Report list_kernels(const std::vector<std::string>& files, const AnalyzeOptions& options) {
  AnalyzeOptions widened = options;
  widened.static_only = true;
  if (widened.arch.empty() && !widened.gpu) widened.arch = "all";
  return Analysis(widened, true).report_on(files);
}

ExitStatus analysis_status(const results::Report& report) {
  for (const results::Kernel& kernel : report.kernels)
    if (kernel.launch && results::has_error(kernel.launch->findings)) return ExitStatus::kFailed;
  return report.incomplete.empty() ? ExitStatus::kFine : ExitStatus::kUnsupported;
}

}  // namespace lanewise::session
