#include "session/numerics/lone_kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/kernel_name.hpp"
#include "base/parallel.hpp"
#include "base/wording.hpp"
#include "measure/numerics/float_code.hpp"
#include "results/provenance.hpp"
#include "session/numerics/fragment.hpp"
#include "session/numerics/input_search.hpp"

namespace lanewise::session {
namespace {

constexpr std::uint64_t kGuessedInstructionLimit = 2'000'000;
constexpr std::size_t kMostLinesSearched = 16, kMostInstructionsOfLine = 3;

const results::Finding* finding_of(const results::Launch& launch, const results::Fusion& fusion) {
  for (const auto* findings : {&launch.findings, &launch.suppressed})
    for (const results::Finding& finding : *findings)
      if (std::ranges::is_permutation(finding.instructions, fusion.instructions)) return &finding;
  return nullptr;
}

std::string inputs_text(const std::vector<results::FoundInput>& inputs) {
  std::vector<std::string> parts;
  parts.reserve(inputs.size());
  for (const results::FoundInput& input : inputs)
    parts.push_back(fmt::format("{} = {}", input.name, results::value_text(input.value, input.precision)));
  return listed(parts);
}

// The launch of the first input that was confirmed, with the findings of all of them; or else `first` itself.
results::Launch search_inputs(const DeepStudy& deep, InputSearch& search, const results::Launch& first) {
  results::Launch shown = first;
  std::size_t searched = 0;
  for (const results::Fusion& fusion : first.numerics->fusions) {
    if (fusion.origin != results::Origin::kCompiler || finding_of(shown, fusion) != nullptr) continue;
    std::vector<std::uint32_t> candidates = fusion.instructions;
    std::erase_if(candidates,
                  [&](std::uint32_t instruction) { return measure::accumulates(deep.study.flow, instruction); });
    std::ranges::sort(candidates, std::greater{});
    candidates.resize(std::min(candidates.size(), kMostInstructionsOfLine));
    if (!candidates.empty() && ++searched > kMostLinesSearched) {
      shown.notes.push_back(fmt::format("Inputs were searched for the first {} lines only.", kMostLinesSearched));
      break;
    }
    for (const std::uint32_t instruction : candidates) {
      const auto inputs = search.make_cancel(instruction);
      if (!inputs) continue;
      results::Launch confirming = *search.run().report;
      const results::Finding* confirmed = finding_of(confirming, fusion);
      if (confirmed == nullptr || results::has_error(confirming.findings)) continue;
      results::Finding finding = *confirmed;
      finding.evidence += fmt::format(" The search found the input {}, and a run confirmed it.", inputs_text(*inputs));
      const bool is_waived =
          std::ranges::count(confirming.suppressed, confirmed, [](const auto& own) { return &own; }) != 0;
      if (shown.findings.empty() && !is_waived) {
        shown.numerics = std::move(confirming.numerics);
        shown.numerics->inputs = *inputs;
      }
      (is_waived ? shown.suppressed : shown.findings).push_back(std::move(finding));
      break;
    }
  }
  return shown;
}

class LoneKernels {
 public:
  explicit LoneKernels(const AnalyzeOptions& options) : options_(options) {}

  results::Report run(const std::vector<std::string>& files) {
    report_ = {.command = "numerics", .inputs = files};
    for (const std::string& file : files.empty() ? std::vector<std::string>{""} : files) add(file);
    if (!found_any_) throw bad_input("no kernel has that name; `lanewise analyze --list` shows their names");
    for (const std::string& assignment : options_.launch.arguments)
      if (!used_arguments_.contains(assignment))
        throw bad_input("--arg {}: no kernel that was run has that parameter", assignment);
    return std::move(report_);
  }

 private:
  void add(const std::string& file) {
    std::array<Subjects, 2> builds;
    run_jobs(file.empty() || load::is_source(file) ? 2 : 1, [&](std::size_t unfused) {
      AnalyzeOptions own = options_;
      if (unfused != 0) own.build.nvcc_flags.emplace_back("-fmad=false");
      builds[unfused] = find_subjects(file, own);
      if (const auto& kernels = builds[unfused].kernels; !kernels.empty())
        kernels.front().module->prepare({kernels.front().kernel});
    });
    NumericsOptions numerics;
    if (!builds[1].kernels.empty()) numerics.unfused_builds = {builds[1].kernels.front().module};
    report_.notes.insert(report_.notes.end(), builds[0].notes.begin(), builds[0].notes.end());
    for (const Subject& subject : builds[0].kernels) {
      if (!std::exchange(found_any_, true))
        report_.provenance = results::provenance_of(*subject.gpu, subject.module->compiler_version);
      try {
        study(subject.cannot_run.empty() ? subject : complete_fragment(subject), numerics);
      } catch (const Error& error) {
        if (error.status() != ExitStatus::kUnsupported) throw;
        report_.incomplete = error.what();
      }
    }
  }

  void study(const Subject& subject, NumericsOptions numerics) {
    const Study study(subject);
    const DeepStudy deep(study);
    LaunchSettings given = options_.launch;
    for (const std::string& assignment : given.arguments)
      if (parameter_named(deep.parameters, assignment) != nullptr) used_arguments_.insert(assignment);
    given.random_data = true;
    if (!given.grid && given.arguments.empty()) given.grid = Dim3{};
    if (!subject.cannot_run.empty()) given.grid = given.block = Dim3{};
    numerics.lone_kernel = &subject;

    std::string failure;
    for (const LaunchPlan& plan : plan_launches(deep, given)) {
      const bool is_guessed = plan.rests_on.contains("time");
      const std::uint64_t limit =
          options_.instruction_limit == 0 && is_guessed ? kGuessedInstructionLimit : options_.instruction_limit;
      StagedLaunch staged(subject, plan,
                          {.threads = options_.threads, .instruction_limit = limit, .numerics = numerics},
                          !options_.exact && !options_.launch.grid);
      InputSearch search(deep, plan, staged);
      results::Launch launch = *search.run().report;
      if (results::has_error(launch.findings) && is_guessed) {
        if (failure.empty()) failure = launch.findings.front().evidence;
        continue;
      }
      if (!results::has_error(launch.findings)) launch = search_inputs(deep, search, launch);
      launch.notes.insert(launch.notes.end(), subject.notes.begin(), subject.notes.end());
      std::vector<std::string> guesses;
      for (const Argument& argument : plan.arguments)
        if (argument.guessed) guesses.push_back(argument.parameter->name);
      if (!guesses.empty())
        launch.notes.push_back(fmt::format("Values were made up for {}; --arg NAME=VALUE sets one.", listed(guesses)));
      report_.launches.push_back(std::make_shared<const results::Launch>(std::move(launch)));
      return;
    }
    throw unsupported("{} could not be run to its end on guessed settings; give --grid, --block or --arg. {}",
                      function_name(subject.kernel->name), failure);
  }

  const AnalyzeOptions& options_;
  results::Report report_;
  std::set<std::string> used_arguments_;
  bool found_any_ = false;
};

}  // namespace

results::Report study_lone_kernels(const std::vector<std::string>& files, const AnalyzeOptions& options) {
  return LoneKernels(options).run(files);
}

}  // namespace lanewise::session
