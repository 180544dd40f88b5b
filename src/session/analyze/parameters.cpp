#include "session/analyze/parameters.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "isa/sass/properties.hpp"
#include "isa/sass/user_line.hpp"
#include "load/declarations.hpp"

namespace lanewise::session {
namespace {

using load::Declaration;
using load::Scalar;

std::uint32_t aligned(std::uint32_t offset, std::uint32_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

// A struct may be padded to an alignment that it declares.
bool fills(std::uint32_t bytes, std::uint32_t slot) {
  return slot == bytes || (bytes > 8 && (slot == aligned(bytes, 8) || slot == aligned(bytes, 16)));
}

// A type taken apart into numbers and pointers.
struct Layout {
  std::uint32_t bytes = 0, alignment = 1;
  std::vector<Parameter> fields;  // each name is a suffix: "", ".x", "[2]"

  void append(const Layout& member, const std::string& suffix) {
    bytes = aligned(bytes, member.alignment);
    for (Parameter field : member.fields) {
      field.name = suffix + field.name;
      field.offset += bytes;
      fields.push_back(std::move(field));
    }
    bytes += member.bytes;
    alignment = std::max(alignment, member.alignment);
  }
};

// How the code treats each word of the parameters that it reads.
class WordUses {
 public:
  WordUses(const sass::Dataflow& flow, const sass::Influence& influence) : flow_(flow) {
    for (std::uint32_t index = 0; index < flow.size(); ++index) {
      const sass::Instruction& instruction = flow.instruction(index);
      for (std::size_t at = 0; at < instruction.operands.size(); ++at)
        if (const auto word = sass::parameter_word(instruction.operands[at], flow.code().sm_version))
          note(index, at, *word);
      const sass::Operand* address = find_operand(instruction, sass::OperandKind::kAddress);
      if (address == nullptr || !sass::is_global_access(flow.row(index))) continue;
      if (flow.code().sm_version < 70 && !instruction.has("E")) pointer_bytes = 4;
      const sass::ParameterSet bases = influence.on(index, *address).bases;
      for (std::size_t word = 0; word < bases.size(); ++word)
        if (bases[word]) pointers_[word] = pointers_[word] ? pointers_[word] : loaded_type(index);
    }
  }

  std::size_t end_byte() const { return words_.empty() ? 0 : 4 * (words_.rbegin()->first + 1); }
  std::optional<Scalar> element_at(std::uint32_t offset) const {
    return pointers_.contains(offset / 4) ? pointers_.at(offset / 4) : std::nullopt;
  }

  // The values that the code reads between two offsets.
  std::vector<Parameter> fields(std::uint32_t begin, std::uint32_t end) const {
    std::vector<Parameter> found;
    for (auto word = words_.lower_bound(begin / 4); word != words_.end() && 4 * word->first < end; ++word) {
      const std::uint32_t offset = std::max<std::uint32_t>(4 * word->first, begin);
      if (!found.empty() && offset < found.back().offset + found.back().bytes) continue;
      Parameter field{.offset = offset, .bytes = std::min(word->second.bytes, end - offset), .scalar = word->second};
      field.is_pointer =
          pointers_.contains(word->first) && offset % pointer_bytes == 0 && offset + pointer_bytes <= end;
      if (offset % 8 == 0 && offset + 8 <= end && upper_words_.contains(word->first + 1)) field.bytes = 8;
      field.scalar->bytes = field.bytes;
      field.type = field.is_pointer ? "pointer" : field.scalar->name();
      if (field.is_pointer) field.bytes = pointer_bytes, field.scalar = element_at(offset);
      found.push_back(std::move(field));
    }
    return found;
  }

  std::uint32_t pointer_bytes = 8;

 private:
  std::optional<Scalar> type_read_by(std::uint32_t index) const {
    switch (flow_.row(index).category) {
      case sass::Category::kFp16: return Scalar{Scalar::Kind::kFloat, 2};
      case sass::Category::kSpecialFunction:
      case sass::Category::kFp32: return Scalar{Scalar::Kind::kFloat, 4};
      case sass::Category::kFp64: return Scalar{Scalar::Kind::kFloat, 8};
      case sass::Category::kConversion: {
        const std::string_view from = conversion_types(flow_.instruction(index)).from;
        if (from.starts_with('F')) return Scalar{Scalar::Kind::kFloat, from == "F64" ? 8U : from == "F16" ? 2U : 4U};
        return std::nullopt;
      }
      default: return std::nullopt;
    }
  }

  // The floating-point type that the users of a loaded or copied register take it for. Code for doubles also looks at
  // their halves as floats.
  std::optional<Scalar> loaded_type(std::uint32_t index, std::optional<sass::RegisterId> id = {},
                                    int copies = 2) const {
    std::optional<Scalar> widest;
    for (const sass::Dataflow::Link& use : flow_.outputs(index)) {
      if (use.kept || (id && use.id != *id)) continue;
      const bool is_copy = flow_.row(use.instruction).category == sass::Category::kMove ||
                           is_disguised_move(flow_.instruction(use.instruction));
      const auto type =
          is_copy && copies > 0 ? loaded_type(use.instruction, {}, copies - 1) : type_read_by(use.instruction);
      if (type && (!widest || type->bytes > widest->bytes)) widest = type;
    }
    return widest;
  }

  // The upper half of a 64-bit integer goes to the instruction that takes the carry.
  bool is_upper_word(std::uint32_t index, std::optional<sass::RegisterId> copy) const {
    const auto extends = [this](std::uint32_t user) {
      return !modifier_among(flow_.instruction(user), "X EX").empty();
    };
    return copy ? std::ranges::any_of(flow_.outputs(index),
                                      [&](const auto& use) { return use.id == *copy && extends(use.instruction); })
                : extends(index);
  }

  void note(std::uint32_t index, std::size_t operand, std::size_t first_word) {
    const sass::Instruction& instruction = flow_.instruction(index);
    const bool copies = flow_.row(index).space == sass::MemorySpace::kConstant ||
                        flow_.row(index).category == sass::Category::kMove || is_disguised_move(instruction);
    for (int word = 0; word < register_count(instruction, operand, flow_.code().sm_version); ++word) {
      const std::optional<Scalar> type =
          copies ? loaded_type(index, register_id(instruction.operands.front()) + word) : type_read_by(index);
      if (first_word + word > 0 &&
          is_upper_word(index, copies ? std::optional(register_id(instruction.operands.front()) + word) : std::nullopt))
        upper_words_.insert(first_word + word);
      Scalar& known = words_[first_word + word];
      if (type && type->bytes >= 4 && (!known.is_real() || type->bytes > known.bytes)) known = *type;
    }
  }

  const sass::Dataflow& flow_;
  std::map<std::size_t, Scalar> words_;
  std::set<std::size_t> upper_words_;
  std::map<std::size_t, std::optional<Scalar>> pointers_;  // and what is loaded through each
};

// The user's text that may declare the kernel and its types.
std::string declaring_text(const Subject& subject, const sass::Code& code) {
  std::set<std::string> paths;
  for (const sass::InlineStack& stack : code.locations)
    for (const SourceLine& line : stack) paths.insert(line.file);
  if (subject.generated) paths.insert(subject.file);
  std::string text = subject.surroundings ? *subject.surroundings : "";
  for (const std::string& path : paths)
    if (std::error_code missing; !sass::is_library_file(path) && std::filesystem::is_regular_file(path, missing) &&
                                 access(path.c_str(), R_OK) == 0)
      text += '\n' + read_file(path);
  return load::without_comments(text);
}

class ParameterReader {
 public:
  ParameterReader(const Subject& subject, const sass::Dataflow& flow, const sass::Influence& influence)
      : subject_(subject), uses_(flow, influence), text_(declaring_text(subject, flow.code())) {}

  std::vector<Parameter> read() {
    const std::vector<Declaration> declared = declarations();
    std::vector<load::Parameter> slots = subject_.kernel->parameters;
    if (subject_.from_listing) slots = lay_out(declared);
    std::vector<Parameter> parameters;
    for (std::uint32_t position = 0; position < slots.size(); ++position) {
      Declaration own = declared.size() == slots.size() ? declared[position] : Declaration{};
      if (own.name.empty()) own.name = fmt::format("arg{}", position);
      for (Parameter& field : fields_of(own.type, slots[position])) {
        field.name = own.name + field.name;
        field.position = position;
        if (field.is_pointer && !field.scalar) field.scalar = uses_.element_at(field.offset);
        parameters.push_back(std::move(field));
      }
    }
    return parameters;
  }

 private:
  // Types come from the signature, which is exact, and names from the declaration that is most like it.
  std::vector<Declaration> declarations() const {
    const std::string& kernel = subject_.kernel->name;
    const std::optional<std::vector<Declaration>> typed = load::signature_parameters(demangled(kernel));
    std::vector<load::FunctionDeclaration> candidates = load::declared_functions(text_, "__global__");
    const std::string name = function_name(kernel);
    std::erase_if(candidates, [&](const load::FunctionDeclaration& candidate) {
      const bool is_named = name.empty() || candidate.name == name || kernel.starts_with(candidate.name + '(');
      return !is_named || (typed && candidate.parameters.size() != typed->size());
    });
    if (!typed)
      return candidates.size() == 1 || (!name.empty() && !candidates.empty()) ? candidates.back().parameters
                                                                              : std::vector<Declaration>{};
    std::vector<Declaration> best = *typed;
    for (int best_score = -1; const load::FunctionDeclaration& candidate : candidates) {
      int score = 0;
      for (std::size_t at = 0; at < typed->size(); ++at)
        score += static_cast<int>(bare_type(candidate.parameters[at].type) == bare_type((*typed)[at].type)) +
                 static_cast<int>(!candidate.parameters[at].name.empty());
      for (std::size_t at = 0; score > best_score && at < best.size(); ++at)
        best[at].name = candidate.parameters[at].name;
      best_score = std::max(best_score, score);
    }
    return best;
  }

  static std::string bare_type(std::string type) {
    for (const std::string_view word : {"const ", " const"})
      for (std::size_t at = type.find(word); at != std::string::npos; at = type.find(word)) type.erase(at, word.size());
    return type;
  }

  // A listing does not say where parameters lie. Their types may; failing that, each value read counts as one.
  std::vector<load::Parameter> lay_out(const std::vector<Declaration>& declared) const {
    std::vector<load::Parameter> slots;
    std::uint32_t end = 0;
    for (const Declaration& declaration : declared) {
      const std::optional<Layout> layout = layout_of(declaration.type);
      if (!layout) break;
      slots.push_back({aligned(end, layout->alignment), layout->bytes});
      end = slots.back().offset + layout->bytes;
    }
    if (slots.size() == declared.size() && aligned(end, 4) >= uses_.end_byte()) return slots;
    slots.clear();
    for (const Parameter& field : uses_.fields(0, subject_.kernel->parameter_bytes))
      slots.push_back({field.offset, field.bytes});
    return slots;
  }

  std::vector<Parameter> fields_of(const std::string& type, load::Parameter slot) const {
    if (std::optional<Layout> layout = layout_of(type); layout && fills(layout->bytes, slot.bytes)) {
      for (Parameter& field : layout->fields) field.offset += slot.offset;
      return layout->fields;
    }
    std::vector<Parameter> fields = uses_.fields(slot.offset, slot.offset + slot.bytes);
    if (slot.bytes == 8 && type.empty() && !fields.empty() && fields.front().bytes < 8)
      return {{.type = "int64", .offset = slot.offset, .bytes = 8, .scalar = Scalar{.bytes = 8}}};
    for (Parameter& field : fields)
      if (field.bytes != slot.bytes) field.name = fmt::format(".{}", field.offset - slot.offset);
    return fields;
  }

  std::optional<Layout> layout_of(const std::string& declared, int depth = 0) const {
    const std::string type = bare_type(declared);
    if (type.empty()) return std::nullopt;
    if (type.ends_with('*') || type.ends_with('&')) {
      const auto element = load::built_in_type(std::string_view(type).substr(0, type.size() - 1));
      const Parameter pointer{.type = declared,
                              .bytes = uses_.pointer_bytes,
                              .is_pointer = true,
                              .scalar = element ? std::optional(element->scalar) : std::nullopt};
      return Layout{pointer.bytes, pointer.bytes, {pointer}};
    }
    if (const auto built_in = load::built_in_type(type)) {
      const Scalar scalar = built_in->scalar;
      const Layout lane{
          scalar.bytes,
          scalar.bytes,
          {{.type = built_in->lanes == 1 ? type : scalar.name(), .bytes = scalar.bytes, .scalar = scalar}}};
      if (built_in->lanes == 1) return lane;
      Layout vector{.alignment = built_in->lanes == 3 ? scalar.bytes : std::min(built_in->lanes * scalar.bytes, 16U)};
      for (std::uint32_t at = 0; at < built_in->lanes; ++at) vector.append(lane, {'.', "xyzw"[at]});
      return vector;
    }
    return struct_layout(type.substr(type.rfind(':') + 1), depth);
  }

  std::optional<Layout> struct_layout(const std::string& name, int depth) const {
    constexpr int kDeepest = 4;
    constexpr std::size_t kMostFields = 1024;
    const auto members = depth < kDeepest ? load::declared_members(text_, name) : std::nullopt;
    if (!members || members->empty()) return std::nullopt;
    Layout whole;
    for (const Declaration& member : *members) {
      const std::optional<Layout> layout = layout_of(member.type, depth + 1);
      if (!layout || member.elements == 0 ||
          whole.fields.size() + member.elements * layout->fields.size() > kMostFields)
        return std::nullopt;
      for (unsigned element = 0; element < member.elements; ++element)
        whole.append(*layout, '.' + member.name + (member.elements == 1 ? "" : fmt::format("[{}]", element)));
    }
    whole.bytes = aligned(whole.bytes, whole.alignment);
    return whole;
  }

  const Subject& subject_;
  WordUses uses_;
  std::string text_;
};

}  // namespace

bool Parameter::is_in(const sass::ParameterSet& words) const {
  for (std::size_t word = offset / 4; word * 4 < offset + bytes; ++word)
    if (words[std::min(word, words.size() - 1)]) return true;
  return false;
}

std::vector<Parameter> describe_parameters(const Subject& subject, const sass::Dataflow& dataflow,
                                           const sass::Influence& influence) {
  std::vector<Parameter> parameters = ParameterReader(subject, dataflow, influence).read();
  for (Parameter& parameter : parameters)
    if (const auto name = subject.parameter_names.find(parameter.offset); name != subject.parameter_names.end())
      parameter.name = name->second;
  return parameters;
}

const Parameter* parameter_at(const std::vector<Parameter>& parameters, std::int64_t offset) {
  const auto found = std::find_if(parameters.begin(), parameters.end(), [offset](const Parameter& parameter) {
    return offset >= parameter.offset && offset < parameter.offset + parameter.bytes;
  });
  return found == parameters.end() ? nullptr : &*found;
}

}  // namespace lanewise::session
