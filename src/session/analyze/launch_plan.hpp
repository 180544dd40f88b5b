#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/dim3.hpp"
#include "results/kernel.hpp"
#include "session/analyze/study.hpp"

namespace lanewise::session {

// What one parameter is given.
struct Argument {
  enum class Kind : std::uint8_t { kBits, kZeros, kRandom, kFilled, kPointers, kFile };

  const Parameter* parameter = nullptr;
  Kind kind = Kind::kBits;
  std::uint64_t bits = 0;          // of a number, or of a pointer that is null
  double number = 0;               // the same as a value; for kFilled, each element's
  std::string path;                // of a .npy file
  std::uint64_t buffer_bytes = 0;  // of the file's array, or as far as the kernel is expected to reach
  bool guessed = true;
  std::string reason;
};

// A launch that is settled in every particular. It points into the DeepStudy that it was made from.
struct LaunchPlan {
  Dim3 grid, block, cluster;
  std::uint32_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  std::vector<Argument> arguments;  // one for each parameter

  std::vector<results::Setting> settings;
  std::map<std::string, std::vector<std::string>> rests_on;  // as in results::Kernel
  bool shape_guessed = false;
};

// The likeliest launch first. The others differ in what was guessed, and are for when the first one faults.
std::vector<LaunchPlan> plan_launches(const DeepStudy& deep, const LaunchSettings& given);

// The parameter that `name=value` names, by its own name or as arg0, arg1, ...; null where there is none.
const Parameter* parameter_named(const std::vector<Parameter>& parameters, std::string_view assignment);

// Throws where the value does not suit the parameter.
Argument parse_argument(const Parameter& parameter, std::string_view value);

// The elements in an argument's .npy file. Throws where they are not what the parameter points to.
std::span<const std::byte> read_array(const Argument& argument, const FileContents& file);

}  // namespace lanewise::session
