#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "results/explanation.hpp"
#include "results/finding.hpp"
#include "results/launch.hpp"
#include "results/listing.hpp"

namespace lanewise::results {

// Each instruction once, whether or not it runs, and without the padding that follows the code.
struct StaticCounts {
  std::uint64_t instructions = 0;
  std::uint64_t global_loads = 0, global_stores = 0;  // generic ones included
  std::uint64_t global_atomics = 0;
  std::uint64_t fp16_flops = 0, fp32_flops = 0, fp64_flops = 0;     // for each lane; a multiply-add is two
  std::uint64_t tensor_flops = 0;                                   // for each warp
  std::uint64_t fused_multiply_adds = 0, multiplies = 0, adds = 0;  // floating-point instructions
  std::optional<std::uint64_t> alu_groups;                          // VLIW chips only
  LANEWISE_FIELDS(instructions, global_loads, global_stores, global_atomics, fp16_flops, fp32_flops, fp64_flops,
                  tensor_flops, fused_multiply_adds, multiplies, adds, alu_groups)

  std::uint64_t global_accesses() const { return global_loads + global_stores + global_atomics; }
  std::uint64_t lane_flops() const { return fp16_flops + fp32_flops + fp64_flops; }
};

struct AccessCount {
  std::string space;        // "global", "generic", "shared", "local", "constant", "texture"
  std::string kind;         // "load", "store", "atomic"
  std::uint32_t bytes = 0;  // for each lane
  std::uint64_t instructions = 0;
  LANEWISE_FIELDS(space, kind, bytes, instructions)
};

// The cycles for which one warp (or wavefront) keeps each unit busy. The busiest bounds the throughput.
struct Cost {
  std::map<std::string, double> units;
  std::string bottleneck;
  double cycles = 0;
  std::optional<double> share_of_peak;  // of the card's floating-point peak, from 0 to 1
  LANEWISE_FIELDS(units, bottleneck, cycles, share_of_peak)
};

struct Loop {
  std::uint32_t first = 0, last = 0;  // into Listing::instructions
  int depth = 1;
  std::string file;
  int line = 0;
  std::optional<double> trips;
  std::string trips_origin;  // how they are known: "counted", "from the code", "--trips"
  StaticCounts per_trip;     // inner loops once
  std::optional<Cost> cost;  // of a trip
  LANEWISE_FIELDS(first, last, depth, file, line, trips, trips_origin, per_trip, cost)
};

// The operations of one source line as its author would count them: an idiom is one, and moves are none.
struct LineOperations {
  std::string file;
  int line = 0;  // 0 stands for all code without line information
  std::uint64_t integer = 0, floating_point = 0;
  std::uint64_t addressing = 0;         // instructions that only work out an index or address
  std::uint64_t control = 0;            // those that only decide or take a branch
  std::uint64_t loads = 0, stores = 0;  // of global memory
  std::vector<std::string> idioms;      // "integer division"
  LANEWISE_FIELDS(file, line, integer, floating_point, addressing, control, loads, stores, idioms)
};

struct KernelParameter {
  std::string name, type;
  std::string place;  // "c[0x0][0x210]"
  LANEWISE_FIELDS(name, type, place)
};

// A value that the launch needed: "grid", "block", "shared", or a parameter or field by name.
struct Setting {
  std::string name;
  std::string type;
  std::string value;
  bool guessed = false;
  std::string reason;  // why it was guessed so
  std::string option;  // that would settle it: "--arg n=VALUE"
  LANEWISE_FIELDS(name, type, value, guessed, reason, option)
};

// Figures that only some chips have.
struct Fact {
  std::string key;    // "alu_slots"
  std::string label;  // "ALU slots"
  double value = 0;
  std::string unit;  // or a remark
  LANEWISE_FIELDS(key, label, value, unit)
};
struct FactGroup {
  std::string title;
  std::vector<Fact> facts;
  LANEWISE_FIELDS(title, facts)
};

// One kernel of any vendor, on its own.
struct Kernel {
  std::string name;  // mangled; empty where a listing gives none
  std::string arch;  // "sm_90", "evergreen"
  std::string file;
  std::string gpu;  // the card that costs and the launch are for; empty where there is none
  StaticCounts static_;
  std::map<std::string, std::uint64_t> mix;  // instructions by pipe
  std::vector<AccessCount> accesses;
  std::vector<std::string> unknown_opcodes;
  Resources resources;       // zeros where unknown
  std::optional<Cost> cost;  // of the whole code, each loop once unless its trips are known without running it
  std::vector<Loop> loops;
  std::vector<LineOperations> operations;
  std::vector<FactGroup> facts;
  std::vector<Finding> findings;   // from the code alone; the launch has its own
  std::vector<std::string> notes;  // whole sentences

  std::vector<KernelParameter> parameters;  // a struct's fields one by one; none where the code was only counted
  std::vector<Setting> settings;
  // The kinds of figure ("instructions", "memory", "time") that rest on guessed settings, each with their names.
  std::map<std::string, std::vector<std::string>> rests_on;
  std::string unsupported;  // what kept it from running, where that is something not modelled
  Shared<Launch> launch;    // null where it was not run; a note says why

  Shared<Listing> listing;
  std::vector<ExplainedInstruction> explanation;  // from `explain` only; parallel to Listing::instructions
  LANEWISE_FIELDS(name, arch, file, gpu, static_, mix, accesses, unknown_opcodes, resources, cost, loops, operations,
                  facts, findings, notes, parameters, settings, rests_on, unsupported, launch, listing, explanation)
};

}  // namespace lanewise::results
