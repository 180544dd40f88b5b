#include "session/analyze/launch_plan.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "base/wording.hpp"
#include "isa/sass/generation.hpp"
#include "session/analyze/block_shapes.hpp"
#include "session/analyze/index_use.hpp"

namespace lanewise::session {
namespace {

using sass::Atom;
using sass::Polynomial;
using Kind = Argument::Kind;

constexpr double kDefaultReal = 0.7;  // neither exact in binary nor neutral in a product
constexpr double kDefaultCount = 16, kSmallCount = 4;
constexpr std::uint32_t kDefaultSharedLimit = 48 << 10;

std::uint32_t& on_axis(Dim3& extent, std::uint32_t axis) {
  return axis == 0 ? extent.x : axis == 1 ? extent.y : extent.z;
}

class Planner {
 public:
  Planner(const DeepStudy& deep, const IndexUse& use, const LaunchSettings& given, const BlockShape& shape)
      : deep_(deep), use_(use), given_(given), kernel_(*deep.study.subject.kernel) {
    plan_.block = shape.block;
    plan_.cluster = given.cluster.value_or(kernel_.required_cluster.value_or(Dim3{}));
    plan_.cooperative = shape.cooperative;
    plan_.grid = given.grid.value_or(Dim3{shape.cooperative ? deep.study.subject.gpu->sm_count : 1});
    for (const Parameter& parameter : deep.parameters) plan_.arguments.push_back({.parameter = &parameter});
    for (const std::string& assignment : given.arguments)
      if (const Parameter* parameter = parameter_named(deep.parameters, assignment))
        argument(*parameter) =
            parse_argument(*parameter, std::string_view(assignment).substr(assignment.find('=') + 1));
    guess_sizes();
    for (Argument& open : plan_.arguments)
      if (is_open(open) && !open.parameter->is_pointer) guess_number(open, shape.small_numbers);
    const std::string grid_reason = given.grid          ? ""
                                    : shape.cooperative ? "a block on each SM, since they wait for one another"
                                                        : guess_grid();
    for (Argument& buffer : plan_.arguments)
      if (buffer.parameter->is_pointer) size_buffer(buffer);
    plan_.dynamic_shared_bytes = given.dynamic_shared_bytes.value_or(guess_shared_bytes(shape.roomy_shared));
    describe(grid_reason, shape);
  }

  LaunchPlan take() { return std::move(plan_); }

 private:
  Argument& argument(const Parameter& parameter) { return plan_.arguments[&parameter - deep_.parameters.data()]; }
  static bool is_open(const Argument& argument) { return argument.guessed && argument.reason.empty(); }

  static void guess(Argument& argument, double value, std::string reason) {
    const load::Scalar scalar = *argument.parameter->scalar;
    argument.number = scalar.is_real()
                          ? value
                          : std::min(std::round(value), std::ldexp(1, 8 * static_cast<int>(scalar.bytes) - 1) - 1);
    scalar.store(argument.number, reinterpret_cast<std::byte*>(&argument.bits));
    argument.reason = std::move(reason);
  }

  // The extent of a problem on each axis: about a million threads, or fewer where each of them loops over it too.
  double side(bool looped) const {
    const auto axes = std::count(use_.reads_block.begin(), use_.reads_block.end(), true);
    if (axes <= 1) return looped ? 4096 : 1 << 20;
    return axes == 3 ? 128 : looped ? 512 : 1024;
  }

  double default_blocks(std::uint32_t axis, double step, bool looped) const {
    if (!use_.reads_block[axis]) return 1;
    return step > 1 ? std::ceil(side(looped) / step) : std::min(side(looped), 1024.0);
  }

  // The greatest value that an atom takes; none where that is unknown.
  std::optional<double> greatest(Atom atom, int depth) {
    const std::uint32_t extents = sass::generation(deep_.study.code->sm_version).block_dim;
    if (atom.kind == Atom::Kind::kThread) return on_axis(plan_.block, atom.index) - 1.0;
    if (atom.kind == Atom::Kind::kBlock) return on_axis(plan_.grid, atom.index) - 1.0;
    if (atom.kind == Atom::Kind::kLane) return 31;
    if (atom.kind == Atom::Kind::kTrip) return depth < 2 ? most_trips(atom, depth + 1) : std::nullopt;
    if (const Parameter* parameter = deep_.parameter_of(atom))
      return parameter->is_pointer ? 0 : argument(*parameter).number;
    if (atom.kind != Atom::Kind::kConstant || atom.detail != 0 || atom.index - extents >= 24) return std::nullopt;
    const std::uint32_t word = (atom.index - extents) / 4;
    return on_axis(word < 3 ? plan_.block : plan_.grid, word % 3);
  }

  // The sum of the terms with every atom at its greatest. With `positive_only`, an upper bound.
  std::optional<double> evaluate(const Polynomial& value, bool positive_only = false, int depth = 0) {
    double sum = 0;
    for (const auto& [product, coefficient] : value.terms()) {
      auto term = static_cast<double>(coefficient);
      for (const Atom atom : product) {
        const std::optional<double> factor = greatest(atom, depth);
        if (!factor) return std::nullopt;
        term *= *factor;
      }
      sum += positive_only ? std::max(term, 0.0) : term;
    }
    return sum;
  }

  // From the comparison that ends the loop.
  std::optional<double> most_trips(Atom trip, int depth) {
    const auto test = use_.loop_tests.find(trip.index);
    if (test == use_.loop_tests.end()) return std::nullopt;
    const auto after = [&](int trips) {
      return test->second.substituted([=](Atom atom) { return atom == trip ? Polynomial(trips) : atom; });
    };
    const std::optional<double> step = evaluate(after(1) - after(0), false, depth);
    const std::optional<double> distance = step ? evaluate(after(0) * (*step > 0 ? -1 : 1), true, depth) : std::nullopt;
    return distance && *step != 0 ? std::optional(std::ceil(*distance / std::fabs(*step))) : std::nullopt;
  }

  // How many indices the shortest file has data for, where a kernel with one axis goes straight through it.
  std::optional<double> file_length(const IndexUse::Bound& bound) {
    std::optional<double> length;
    for (const Argument& file : plan_.arguments)
      for (const IndexUse::Access& access : use_.global_accesses) {
        const std::int64_t stride = access.address.coefficient({{Atom::Kind::kThread, 0}});
        if (file.kind != Kind::kFile || !file.parameter->is_in(access.bases) || stride <= 0 || use_.reads_block[1] ||
            bound.axis != 0)
          continue;
        const double indices = std::floor(static_cast<double>(file.buffer_bytes) / static_cast<double>(stride));
        length = std::min(indices, length.value_or(indices));
      }
    return length;
  }

  // A parameter that an index is tested against gets the value that keeps every thread busy.
  void guess_sizes() {
    for (const IndexUse::Bound& bound : use_.bounds)
      for (const auto& [product, coefficient] : bound.limit.terms()) {
        std::vector<Argument*> open;
        double known = static_cast<double>(coefficient);
        for (const Atom atom : product) {
          const Parameter* parameter = deep_.parameter_of(atom);
          if (parameter != nullptr && !parameter->is_pointer && is_open(argument(*parameter)))
            open.push_back(&argument(*parameter));
          else
            known *= greatest(atom, 0).value_or(1);
        }
        if (open.empty() || known <= 0) continue;
        const bool looped = open.size() == 1 && open.front()->parameter->is_in(use_.on_loops);
        const double step = std::max(evaluate(bound.step).value_or(1), 1.0);
        const double blocks = given_.grid || plan_.cooperative ? on_axis(plan_.grid, bound.axis)
                                                               : default_blocks(bound.axis, step, looped);

        const double each =
            std::pow(file_length(bound).value_or(blocks * step) / known, 1.0 / static_cast<double>(open.size()));
        for (Argument* size : open)
          guess(*size, std::max(each, 1.0), fmt::format("bounds the {} index", "xyz"[bound.axis]));
      }
  }

  // Whether the parameter multiplies an atom that passes the test, in some address.
  bool scales(const Parameter& parameter, const std::function<bool(Atom)>& test) const {
    for (const IndexUse::Access& access : use_.global_accesses)
      for (const auto& [product, coefficient] : access.address.terms())
        if (std::any_of(product.begin(), product.end(),
                        [&](Atom atom) { return deep_.parameter_of(atom) == &parameter; }) &&
            std::any_of(product.begin(), product.end(), test))
          return true;
    return false;
  }

  void guess_number(Argument& open, bool small) {
    const Parameter& parameter = *open.parameter;
    if (parameter.scalar->is_real()) return guess(open, kDefaultReal, "any number");
    const double row = std::min(side(parameter.is_in(use_.on_loops)), 1024.0);
    const bool is_compared = parameter.is_in(use_.on_branches.parameters) || parameter.is_in(use_.on_guards.parameters);
    const auto is_across = [](Atom atom) { return atom == Atom{Atom::Kind::kThread, 0}; };
    const auto is_index = [](Atom atom) { return atom.kind != Atom::Kind::kConstant; };
    if (parameter.scalar->kind == load::Scalar::Kind::kBool) return guess(open, 1, "a flag");
    if (small) return guess(open, kSmallCount, "small, since a larger one faults");
    if (scales(parameter, is_across) && !is_compared) return guess(open, 1, "a stride between threads");
    if (scales(parameter, is_index)) return guess(open, row, "the length of a row");
    if (scales(parameter, [](Atom) { return true; }) && !is_compared) return guess(open, 0, "an offset");
    if (parameter.is_in(use_.on_addresses.parameters)) return guess(open, row, "used in an index");
    const auto limits_thread = [&](const Polynomial& difference) {
      return difference.has(Atom::Kind::kThread) &&
             difference.has([&](Atom atom) { return deep_.parameter_of(atom) == &parameter; });
    };
    if (std::any_of(use_.comparisons.begin(), use_.comparisons.end(), limits_thread))
      return guess(open, row, "bounds an index");
    guess(open, kDefaultCount, parameter.is_in(use_.on_loops) ? "a count of trips" : "any number");
  }

  // The elements that one block covers on an axis.
  double tile(std::uint32_t axis) {
    std::optional<double> least;
    for (const IndexUse::Access& step : use_.tiles[axis])
      if (const std::optional<double> bytes = evaluate(step.address); bytes && *bytes > 0)
        least = std::min(*bytes / step.bytes, least.value_or(*bytes));
    return least.value_or(on_axis(plan_.block, axis));
  }

  std::string guess_grid() {
    std::set<std::string> covered;
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      double blocks = 0;
      for (const IndexUse::Bound& bound : use_.bounds) {
        if (bound.axis != axis) continue;
        blocks = std::max(
            blocks, std::ceil(evaluate(bound.limit).value_or(1) / std::max(evaluate(bound.step).value_or(1), 1.0)));
        for (const Parameter& parameter : deep_.parameters)
          if (bound.limit.has([&](Atom atom) { return deep_.parameter_of(atom) == &parameter; }))
            covered.insert(parameter.name);
      }
      if (blocks == 0) blocks = default_blocks(axis, tile(axis), false);
      const double unit = on_axis(plan_.cluster, axis),
                   most = axis == 0 && deep_.study.subject.gpu->sm_version >= 30 ? 0x7fffffff : 0xffff;
      on_axis(plan_.grid, axis) =
          static_cast<std::uint32_t>(std::clamp(std::ceil(blocks / unit), 1.0, std::floor(most / unit)) * unit);
    }
    if (!covered.empty()) return "covers " + listed({covered.begin(), covered.end()});
    return plan_.grid.volume() == 1 ? "the code never reads blockIdx" : "enough to fill the card";
  }

  void size_buffer(Argument& buffer) {
    if (buffer.kind == Kind::kFile) return;
    std::vector<double> numbers = {1, 1};
    double reach = 0;
    for (const Argument& other : plan_.arguments)
      if (!other.parameter->is_pointer && !other.parameter->scalar->is_real()) numbers.push_back(other.number);
    std::ranges::sort(numbers, std::greater());
    // Where an address cannot be followed, the buffer may be a matrix of the two largest sizes.
    constexpr double kLargestMatrix = 1 << 24;
    const double elements = std::max(static_cast<double>(plan_.grid.volume() * plan_.block.volume()),
                                     std::max(numbers[0], std::min(numbers[0] * numbers[1], kLargestMatrix)));
    for (const IndexUse::Access& access : use_.global_accesses)
      if (buffer.parameter->is_in(access.bases))
        reach = std::max(reach, evaluate(access.address, true).value_or(elements * access.bytes) + access.bytes);
    constexpr double kLargestBuffer = 0x1p37;
    buffer.buffer_bytes = static_cast<std::uint64_t>(std::min(reach > 0 ? reach : 16 * elements, kLargestBuffer));
    if (!buffer.guessed) return;
    // Zeros are safe as indices, but as floats they are the special case of every division and library function.
    const bool steers = buffer.parameter->is_in(use_.on_branches.data) || buffer.parameter->is_in(use_.on_guards.data);
    const bool is_real = buffer.parameter->scalar && buffer.parameter->scalar->is_real();
    const bool is_index = buffer.parameter->is_in(use_.on_addresses.data) || steers;
    buffer.kind = (is_real && steers) || (given_.random_data && (is_real || !is_index)) ? Kind::kRandom : Kind::kZeros;
    if (buffer.parameter->bytes == 8 && std::ranges::count(buffer.parameter->type, '*') == 2)
      buffer.kind = Kind::kPointers;
    buffer.reason = "made-up data";
  }

  // What the code reaches beyond its static shared memory.
  std::uint32_t guess_shared_bytes(bool roomy) {
    const gpu::Limits& limits = deep_.study.subject.gpu->limits;
    const int sm_version = deep_.study.code->sm_version;
    const double before = kernel_.static_shared_bytes + (sm_version >= 90 ? limits.reserved_shared_bytes_per_block : 0);
    double reach = 0;
    for (const IndexUse::Access& access : use_.shared_accesses)
      reach =
          std::max(reach, evaluate(access.address, true)
                                  .value_or(before + access.bytes * (static_cast<double>(plan_.block.volume()) - 1)) +
                              access.bytes - before);
    const double room =
        std::max(limits.shared_bytes_per_block_opt_in, kernel_.static_shared_bytes) - kernel_.static_shared_bytes;
    if (roomy)
      return static_cast<std::uint32_t>(2 * reach > kDefaultSharedLimit || use_.hides_shared_addresses
                                            ? room
                                            : std::min<double>(room, kDefaultSharedLimit));
    return kernel_.static_shared_bytes > 0 ? 0 : static_cast<std::uint32_t>(std::min(reach, room));
  }

  static std::string value_text(const Argument& argument) {
    switch (argument.kind) {
      case Kind::kBits: return argument.parameter->is_pointer ? "null" : fmt::format("{}", argument.number);
      case Kind::kZeros: return "zeros";
      case Kind::kRandom: return "random";
      case Kind::kFilled: return fmt::format("all {}", argument.number);
      case Kind::kPointers: return "pointers to one block of zeros";
      case Kind::kFile: break;
    }
    return argument.path;
  }

  void add_setting(results::Setting setting, std::initializer_list<std::pair<const char*, bool>> figures) {
    for (const auto& [figure, depends] : figures)
      if (depends && setting.guessed) plan_.rests_on[figure].push_back(setting.name);
    if (!setting.guessed) setting.option.clear();
    plan_.settings.push_back(std::move(setting));
  }

  void describe(const std::string& grid_reason, const BlockShape& shape) {
    plan_.shape_guessed = !given_.grid || shape.guessed;
    const auto everything = {std::pair{"instructions", true}, {"memory", true}, {"time", true}};
    add_setting({"grid", "", shape_text(plan_.grid), !given_.grid, grid_reason, "--grid X,Y,Z"}, everything);
    add_setting({"block", "", shape_text(plan_.block), shape.guessed, shape.reason, "--block X,Y,Z"}, everything);
    if (plan_.dynamic_shared_bytes > 0)
      add_setting({"shared", "", std::to_string(plan_.dynamic_shared_bytes), !given_.dynamic_shared_bytes,
                   given_.dynamic_shared_bytes ? "" : "bytes that the code may reach", "--shared BYTES"},
                  {{"time", true}});
    for (const Argument& argument : plan_.arguments) {
      const Parameter& parameter = *argument.parameter;
      const auto affects = [&](const sass::Sources& sources) {
        return parameter.is_in(parameter.is_pointer ? sources.data : sources.parameters);
      };
      const bool steers = affects(use_.on_branches) || affects(use_.on_guards),
                 matters = steers || affects(use_.on_addresses);
      add_setting({parameter.name, parameter.type, value_text(argument), argument.guessed, argument.reason,
                   fmt::format("--arg {}={}", parameter.name, parameter.is_pointer ? "FILE.npy" : "VALUE")},
                  {{"instructions", steers}, {"memory", matters}, {"time", matters}});
    }
    add_unseen_data(&sass::Sources::module_data, {"other data", "", "initial", true,
                                                  "variables, or memory behind a loaded pointer", "lanewise profile"});
    if (deep_.study.subject.from_listing)
      add_unseen_data(&sass::Sources::tables, {"constants", "", "zeros", true,
                                               "a listing does not hold the other constant banks", "give the cubin"});
  }

  void add_unseen_data(bool sass::Sources::*kind, results::Setting setting) {
    const bool steers = use_.on_branches.*kind || use_.on_guards.*kind;
    if (steers || use_.on_addresses.*kind)
      add_setting(std::move(setting), {{"instructions", steers}, {"memory", true}, {"time", true}});
  }

  const DeepStudy& deep_;
  const IndexUse& use_;
  const LaunchSettings& given_;
  const load::Kernel& kernel_;
  LaunchPlan plan_;
};

}  // namespace

std::vector<LaunchPlan> plan_launches(const DeepStudy& deep, const LaunchSettings& given) {
  const IndexUse use(deep);
  std::vector<LaunchPlan> plans;
  for (const BlockShape& shape : block_shapes(deep.study.subject, use, given))
    plans.push_back(Planner(deep, use, given, shape).take());
  return plans;
}

}  // namespace lanewise::session
