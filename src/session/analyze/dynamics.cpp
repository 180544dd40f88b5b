#include "session/analyze/dynamics.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "measure/transactions/legacy.hpp"
#include "session/analyze/staged_launch.hpp"

namespace lanewise::session {
namespace {

// A warp that runs longer than this on guessed arguments is more likely lost than busy.
constexpr std::uint64_t kGuessedInstructionLimit = 2'000'000;

// Whether a fault would be the kernel's own, rather than the fault of a guess.
bool is_settled(const LaunchPlan& plan) { return !plan.rests_on.contains("time"); }

void count_trips(const Study& study, const results::Launch& launch, results::Kernel& kernel) {
  if (!launch.breakdown) return;
  const sass::FlowGraph& graph = study.flow.flow();
  const auto lanes = [&](std::uint32_t index) {
    return static_cast<double>(launch.breakdown->instructions[index].active_lanes);
  };
  for (std::size_t number = 0; number < graph.loops().size(); ++number) {
    const sass::Loop& loop = graph.loops()[number];
    // What comes in from outside is known only where all of a block's lanes go on into the loop.
    double entries = 0;
    for (const std::uint32_t before : graph.blocks()[graph.block_of(loop.header)].predecessors) {
      if (std::binary_search(loop.blocks.begin(), loop.blocks.end(), before)) continue;
      entries += graph.blocks()[before].successors.size() == 1 ? lanes(graph.blocks()[before].end - 1) : NAN;
    }
    if (lanes(loop.header) > 0 && !(entries > 0)) continue;
    kernel.loops[number].trips = lanes(loop.header) > 0 ? lanes(loop.header) / entries : 0;
    kernel.loops[number].trips_origin = "counted";
  }
}

// The counts are of the blocks that ran, so a sample is scaled by the requests that the launch reports.
void add_nvprof_facts(const measure::LegacyTransactions::Totals& totals, const results::Launch& launch,
                      results::Kernel& kernel) {
  results::FactGroup& group = kernel.facts.emplace_back(results::FactGroup{"In nvprof's terms"});
  const auto all_requests = static_cast<double>(totals.loads.requests + totals.stores.requests + totals.other_requests);
  const double scale =
      launch.sampled_blocks && all_requests > 0 ? static_cast<double>(launch.totals.global_requests) / all_requests : 1;
  const auto threads = static_cast<double>(launch.grid.volume() * launch.block.volume());
  for (const auto& [prefix, traffic] : {std::pair{"gld", totals.loads}, {"gst", totals.stores}}) {
    if (traffic.requests == 0) continue;
    const auto add = [&, stem = prefix](const char* metric, double value, std::string remark) {
      group.facts.push_back(
          {fmt::format("{}_{}", stem, metric), fmt::format("{}_{}", stem, metric), value, std::move(remark)});
    };
    const auto transactions = static_cast<double>(traffic.transactions),
               segments = static_cast<double>(traffic.segments);
    add("transactions", std::round(transactions * scale),
        fmt::format("of up to {} bytes; {:.3g} a thread", traffic.transaction_bytes, transactions * scale / threads));
    add("transactions_per_request", transactions / static_cast<double>(traffic.requests), "");
    add("efficiency", 100 * static_cast<double>(traffic.requested_bytes) / static_cast<double>(traffic.moved_bytes),
        "%");
    if (traffic.transaction_bytes > 32)
      group.facts.push_back({fmt::format("{}_segments", prefix),
                             prefix[1] == 'l' ? "l2_l1_read_transactions" : "l2_l1_write_transactions",
                             std::round(segments * scale),
                             fmt::format("of 32 bytes; {:.3g} a thread", segments * scale / threads)});
  }
  const measure::LegacyTransactions::Traffic& loads = totals.loads;
  if (loads.moved_bytes > loads.requested_bytes)
    kernel.notes.push_back(fmt::format(
        "On this card a warp's request is split into parts that ask for at most 128 bytes, and each part takes a "
        "transaction for every "
        "{0}-byte block that it touches, used in full or not. The loads take {1:.3g} transactions a request, where "
        "{2:.3g} would carry their bytes.",
        loads.transaction_bytes, static_cast<double>(loads.transactions) / static_cast<double>(loads.requests),
        std::ceil(static_cast<double>(loads.requested_bytes) /
                  static_cast<double>(loads.requests * loads.transaction_bytes))));
}

void keep(const DeepStudy& deep, const LaunchPlan& plan, results::Launch launch, results::Kernel& kernel) {
  kernel.settings = plan.settings;
  kernel.rests_on = plan.rests_on;
  // A flaw of a launch shape that was guessed is no flaw of the user's.
  if (plan.shape_guessed)
    std::erase_if(launch.findings, [](const results::Finding& finding) {
      return scan::is_one_of(finding.rule, "partial-wave low-occupancy");
    });
  launch.listing = kernel.listing;
  kernel.resources = launch.resources;
  count_trips(deep.study, launch, kernel);
  kernel.launch = std::make_shared<const results::Launch>(std::move(launch));
}

void try_plans(const DeepStudy& deep, const AnalyzeOptions& options, results::Kernel& kernel) {
  const std::vector<LaunchPlan> plans = plan_launches(deep, options.launch);
  std::string failure;
  for (const LaunchPlan& plan : plans) {
    const std::uint64_t limit =
        options.instruction_limit != 0 || is_settled(plan) ? options.instruction_limit : kGuessedInstructionLimit;
    StagedLaunch staged(deep.study.subject, plan,
                        {.threads = options.threads, .instruction_limit = limit, .check_races = options.check_races},
                        !options.exact);
    std::optional<measure::LegacyTransactions> transactions;
    if (deep.study.subject.gpu->sm_version < 70)
      staged.request.observers.push_back(&transactions.emplace(*deep.study.code, deep.study.subject.gpu->sm_version));
    LaunchOutcome outcome;
    try {
      outcome = staged.run();
    } catch (const Error& error) {
      if (error.status() == ExitStatus::kUnsupported || is_settled(plan)) throw;
      if (failure.empty()) failure = fmt::format("It stopped because {}.", error.what());
      continue;
    }
    const results::Finding* error = results::first_error(outcome.report->findings);
    if (error == nullptr || error->rule == "shared-race" || is_settled(plan) ||
        (outcome.refused && !plan.shape_guessed)) {
      if (transactions) add_nvprof_facts(transactions->totals(), *outcome.report, kernel);
      return keep(deep, plan, std::move(*outcome.report), kernel);
    }
    if (failure.empty()) failure = error->evidence;
    if (outcome.status == LaunchStatus::kTimeout) break;
  }
  kernel.settings = plans.front().settings;
  kernel.notes.push_back(fmt::format("Not run to its end, probably because of a guessed setting. {}", failure));
}

}  // namespace

void add_dynamic_facts(const DeepStudy& deep, const AnalyzeOptions& options, results::Kernel& kernel) {
  try {
    try_plans(deep, options, kernel);
  } catch (const Error& error) {
    if (error.status() != ExitStatus::kUnsupported) throw;
    kernel.unsupported = error.what();
  }
}

}  // namespace lanewise::session
