#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/sass/dataflow.hpp"
#include "isa/sass/influence.hpp"
#include "load/scalar.hpp"
#include "session/analyze/subject.hpp"

namespace lanewise::session {

// A kernel's parameter, or a field of one that is a struct.
struct Parameter {
  std::string name;            // "n", "box.width"; "arg2" or "arg2.8" where the source is not at hand
  std::string type;            // as declared, or as its use suggests
  std::uint32_t position = 0;  // of the whole parameter, from 0
  std::uint32_t offset = 0, bytes = 0;
  bool is_pointer = false;
  std::optional<load::Scalar> scalar;  // its value or, for a pointer, what it points to where that is known

  bool is_in(const sass::ParameterSet& words) const;
};

// From the signature, the source and the cubin; where those are silent, from what the code does with each word.
std::vector<Parameter> describe_parameters(const Subject& subject, const sass::Dataflow& dataflow,
                                           const sass::Influence& influence);

// The one that holds the byte at `offset`, or null.
const Parameter* parameter_at(const std::vector<Parameter>& parameters, std::int64_t offset);

}  // namespace lanewise::session
