#include "measure/metrics.hpp"

#include <algorithm>
#include <array>

#include "isa/sass/opcodes.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::measure {
namespace {

using exec::Space;

constexpr std::uint32_t kFewestRegisters = 16;  // that the driver gives a thread

constexpr std::string_view kArithmeticMetrics[3][3] = {
    {"smsp__sass_thread_inst_executed_op_fadd_pred_on.sum", "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum",
     "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"},
    {"smsp__sass_thread_inst_executed_op_dadd_pred_on.sum", "smsp__sass_thread_inst_executed_op_dmul_pred_on.sum",
     "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum"},
    {"smsp__sass_thread_inst_executed_op_hadd_pred_on.sum", "smsp__sass_thread_inst_executed_op_hmul_pred_on.sum",
     "smsp__sass_thread_inst_executed_op_hfma_pred_on.sum"}};

// By exec::AccessKind.
constexpr std::string_view kRequestMetrics[] = {
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum", "l1tex__t_requests_pipe_lsu_mem_global_op_red.sum"};
constexpr std::string_view kSectorMetrics[] = {
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum", "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum"};

struct Totals {
  std::uint64_t executed = 0, active_lanes = 0, enabled_lanes = 0;
  std::uint64_t arithmetic[3][3]{};
  std::array<std::array<exec::Traffic, 4>, 3> traffic{};  // by space and kind

  const exec::Traffic& of(Space space, std::size_t kind) const {
    return traffic[static_cast<std::size_t>(space)][kind];
  }
  exec::Traffic all(Space space) const {
    exec::Traffic sum;
    for (const exec::Traffic& kind : traffic[static_cast<std::size_t>(space)]) exec::add(sum, kind);
    return sum;
  }
};

// One warp's share of what a warpgroup's product reads from shared memory.
std::uint32_t operand_wavefronts(const sass::Instruction& product) {
  const std::optional<sass::MatrixShape> shape = sass::matrix_shape(product);
  if (!shape || product.operands.size() < 2) return 0;
  const std::uint32_t rows = shape->n + (product.operands[1].kind == sass::OperandKind::kRegister ? 0 : shape->m);
  return rows * shape->k * shape->input_bits / 8 / 128 / shape->warps;
}

Totals add_up(const sass::Code& code, const Execution& execution) {
  Totals totals;
  for (std::size_t at = 0; at < execution.counts.size(); ++at) {
    const exec::InstructionCounts& counts = execution.counts[at];
    if (counts.executed == 0) continue;
    totals.executed += counts.executed;
    totals.active_lanes += counts.active_lanes;
    totals.enabled_lanes += counts.enabled_lanes;
    const std::string& mnemonic = code.instructions[at].mnemonic;
    const bool by_copy_engine = mnemonic[0] == 'U';  // whose traffic these metrics leave out
    for (std::size_t space = 0; space < counts.traffic.size() && !by_copy_engine; ++space)
      exec::add(totals.traffic[space][static_cast<std::size_t>(counts.traffic[space].kind)], counts.traffic[space]);

    if (mnemonic.ends_with("GMMA")) {
      exec::Traffic& reads = totals.traffic[static_cast<std::size_t>(Space::kShared)][0];
      const std::uint64_t wavefronts = counts.enabled_warps * operand_wavefronts(code.instructions[at]);
      reads.phantom_transactions += static_cast<std::int64_t>(wavefronts);
      reads.phantom_ideal += static_cast<std::int64_t>(wavefronts);
    }

    const std::size_t precision = std::string_view("FDH").find(mnemonic[0]);
    if (precision == std::string_view::npos) continue;
    if (const sass::Arithmetic arithmetic = sass::opcode(mnemonic).arithmetic; arithmetic != sass::Arithmetic::kNone)
      totals.arithmetic[precision][static_cast<int>(arithmetic) - 1] += counts.enabled_lanes;
  }
  return totals;
}

}  // namespace

std::vector<Metric> counted_metrics(const LaunchFacts& launch, const Execution& execution) {
  const Totals totals = add_up(launch.code, execution);
  std::vector<Metric> metrics;
  metrics.reserve(48);
  const auto add = [&](std::string_view name, auto value) { metrics.push_back({name, static_cast<double>(value)}); };

  add("smsp__inst_executed.sum", totals.executed);
  add("smsp__thread_inst_executed.sum", totals.active_lanes);
  add("smsp__thread_inst_executed_pred_on.sum", totals.enabled_lanes);
  for (int precision = 0; precision < 3; ++precision)
    for (int operation = 0; operation < 3; ++operation)
      add(kArithmeticMetrics[precision][operation], totals.arithmetic[precision][operation]);

  for (std::size_t kind = 0; kind < 4; ++kind) add(kRequestMetrics[kind], totals.of(Space::kGlobal, kind).requests);
  for (std::size_t kind = 0; kind < 4; ++kind) add(kSectorMetrics[kind], totals.of(Space::kGlobal, kind).l1_sectors);
  add("l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", totals.of(Space::kLocal, 0).l1_sectors);
  add("l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", totals.of(Space::kLocal, 1).l1_sectors);
  const exec::Traffic shared = totals.all(Space::kShared), global = totals.all(Space::kGlobal);
  add("memory_l1_wavefronts_shared", shared.transactions + shared.phantom_transactions);
  add("memory_l1_wavefronts_shared_ideal", shared.ideal + shared.phantom_ideal);
  add("memory_l2_theoretical_sectors_global", global.transactions + global.phantom_transactions);
  add("memory_l2_theoretical_sectors_global_ideal", global.ideal + global.phantom_ideal);
  add("memory_l2_theoretical_sectors_local", totals.all(Space::kLocal).transactions);

  add("launch__grid_size", launch.grid.volume());
  add("launch__block_size", launch.block.volume());
  add("launch__registers_per_thread", std::max(launch.kernel.registers, kFewestRegisters));
  add("launch__shared_mem_per_block_static", launch.kernel.static_shared_bytes);
  add("launch__shared_mem_per_block_dynamic", launch.dynamic_shared_bytes);
  add("sm__maximum_warps_per_active_cycle_pct", launch.occupancy.percent);
  return metrics;
}

}  // namespace lanewise::measure
