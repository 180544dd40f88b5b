#pragma once

#include <memory>
#include <vector>

#include "isa/sass/dataflow.hpp"
#include "isa/sass/idioms.hpp"
#include "isa/sass/influence.hpp"
#include "isa/sass/values.hpp"
#include "session/analyze/parameters.hpp"
#include "session/analyze/subject.hpp"

namespace lanewise::session {

// A decoded kernel. `subject` must outlive it.
struct Study {
  explicit Study(const Subject& found)
      : subject(found), code(found.module->code(*found.kernel)), flow(*code), idioms(sass::find_idioms(*code, flow)) {}
  Study(const Study&) = delete;
  Study& operator=(const Study&) = delete;

  const Subject& subject;
  const std::shared_ptr<const sass::Code> code;
  const sass::Dataflow flow;
  const std::vector<sass::Idiom> idioms;
};

// What explaining a kernel or launching it takes besides: what its registers hold, and what its parameters are.
struct DeepStudy {
  explicit DeepStudy(const Study& basis)
      : study(basis),
        values(basis.flow),
        influence(basis.flow),
        parameters(describe_parameters(basis.subject, basis.flow, influence)) {}

  // The one whose first word `atom` is, or null.
  const Parameter* parameter_of(sass::Atom atom) const;

  const Study& study;
  const sass::Values values;
  const sass::Influence influence;
  const std::vector<Parameter> parameters;
};

inline const Parameter* DeepStudy::parameter_of(sass::Atom atom) const {
  if (atom.kind != sass::Atom::Kind::kConstant || atom.detail != 0) return nullptr;
  const std::int64_t offset = std::int64_t{atom.index} - study.subject.kernel->parameter_offset;
  const Parameter* parameter = parameter_at(parameters, offset);
  return parameter != nullptr && parameter->offset == offset ? parameter : nullptr;
}

}  // namespace lanewise::session
