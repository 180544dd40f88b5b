#include "base/error.hpp"
#include "report/comparison.hpp"
#include "results/diff/gates.hpp"
#include "results/json.hpp"

// Whatever reads as a saved report must also compare, and print.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lanewise;
  try {
    const results::Side side{"fuzzed", {results::read_json({reinterpret_cast<const char*>(data), size}, "fuzzed")}};
    static const results::Side first = side;
    results::Comparison comparison = compare(first, side);
    comparison.tripped_gates = tripped_gates(results::parse_gates({"time>5%,code,note"}), comparison);
    for (const report::Format format : {report::Format::kText, report::Format::kCsv, report::Format::kSarif})
      report::render(comparison, {.format = format});
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
