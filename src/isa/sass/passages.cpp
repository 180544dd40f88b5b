#include "isa/sass/passages.hpp"

#include <algorithm>

#include "base/scan.hpp"
#include "isa/paste.hpp"
#include "isa/sass/generation.hpp"
#include "isa/sass/margin.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/parse.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

using namespace scan;
using Text = std::string_view;
using Heading = Passage::Heading;

bool sets_stack_pointer(const Instruction& instruction) {
  return !instruction.operands.empty() && instruction.operands.front().kind == OperandKind::kRegister &&
         instruction.operands.front().index == 1 && instruction.operands.back().kind == OperandKind::kConstant;
}

bool has_too_few_operands(const Instruction& instruction) {
  const Opcode& row = opcode(instruction);
  const std::size_t count = instruction.operands.size();
  if (row.arithmetic != Arithmetic::kNone) return count < (row.arithmetic == Arithmetic::kMultiplyAdd ? 4 : 3);
  const bool computes = row.category <= Category::kTensor || row.access != MemoryKind::kNone || row.base == "S2R";
  return count < (computes ? 2 : row.flow == Flow::kBranch ? 1 : 0);
}

// Whether what follows an instruction that has no `;` is a comment or another column, rather than the rest of a
// sentence.
bool ends_cleanly(Text rest) {
  if (rest.starts_with("  ") || rest.starts_with('\t')) return true;
  skip_blanks(rest);
  return rest.empty() || contains("/#|}<`\"[", rest.substr(0, 1)) || rest.starts_with("(*") || rest.starts_with("0x") ||
         rest.starts_with("--");
}

// A guard or a known mnemonic, then something like a register.
bool resembles_instruction(Text text) {
  if (text.starts_with("@P") || text.starts_with("@!") || text.starts_with("@UP")) return true;
  if (text.starts_with('#')) take_until(text, ' ');  // a guard
  if (!opcode(take_while(text, is_word)).known()) return false;
  take_while(text, [](char c) { return is_word(c) || c == '.'; });
  skip_blanks(text);
  take(text, 'U');
  return peek(text) == '[' || text.starts_with("desc[") ||
         ((peek(text) == 'R' || peek(text) == 'P') && (is_digit(peek(text, 1)) || is_upper(peek(text, 1))));
}

bool is_local_label(Text name) {
  return name.starts_with('.') || name.starts_with('$') || name.starts_with("LBB") || name.starts_with("L_") ||
         (name.starts_with("BB") && is_digit(peek(name, 2)));
}

// `name:` or, from Compiler Explorer, `void name<4>(float*, int):`.
bool is_label_line(Text text) {
  if (text.size() < 2 || !text.ends_with(':')) return false;
  if (!contains(text, " ") || text.starts_with('$')) return true;
  return text.ends_with("):") && (!contains(text, " (") || contains(text, "(anonymous") || contains(text, "(*"));
}

bool looks_like_source(Text text) {
  return contains(";{})", text.substr(text.size() - 1)) || text == "else" || text.starts_with("pragma");
}

// Follows `//## File "a.cu", line 4 inlined at "b.cu", line 9`.
std::optional<SourceLine> take_source_line(Text& text) {
  if (!skip_past(text, "\"")) return std::nullopt;
  const std::size_t end = text.find("\", line ");
  if (end == Text::npos) return std::nullopt;
  SourceLine line{std::string(text.substr(0, end))};
  skip_past(text, "\", line ");
  line.line = static_cast<int>(take_number(text).value_or(0) & 0x7fffffff);
  return line;
}

class PassageScanner {
 public:
  PassageScanner(bool commented, Text architecture) : style_{.commented = commented} {
    state_architecture(architecture);
  }

  ScannedText scan(Text text) {
    std::string storage, row;
    while (!text.empty()) {
      ++line_number_;
      line_ = isa::plain_line(isa::take_line(text), storage);
      skip_blanks(line_);
      in_row_ = !line_.starts_with("/*") && is_table_row(line_);
      if (in_row_) row = table_row_as_line(line_);
      read_line(in_row_ ? row : line_);
    }
    result_.lines = line_number_;
    return std::move(result_);
  }

 private:
  Passage* current() { return result_.passages.empty() ? nullptr : &result_.passages.back(); }

  void read_line(Text text) {
    Margin margin = take_margin(text, style_);
    if (text.empty()) return read_bare_figure(margin);
    if (!margin.address) margin.address = std::exchange(wrapped_address_, std::nullopt);
    const std::size_t asides = result_.left_out.size();
    if (read_instructions(text, margin) || result_.left_out.size() > asides) return;
    if (read_location(line_) || text.starts_with("//")) return;
    const Text whole = trimmed(text);
    text = trimmed(text.substr(0, text.find("//")));
    while (text.ends_with('|')) text = trimmed(text.substr(0, text.size() - 1));
    if (text.empty() || read_ellipsis(text) || read_heading(text) || read_label(text, margin)) return;
    if (!margin.address && read_from_address(whole)) return;
    if (text.starts_with('.')) return;  // a directive
    if (resembles_instruction(text) || margin.control ||
        (margin.sure_address && (is_upper(text[0]) || !interrupted_))) {
      result_.unreadable.push_back({line_number_, std::string(whole.substr(0, 200))});
      next_.cut = true;
    } else if (!looks_like_source(text) && !(margin.hashed && !hashed_)) {
      interrupted_ = true;
      const bool is_fence = text.starts_with("```") || text.starts_with("~~~");
      if (next_.heading == Heading::kLabel && !is_fence) next_.heading = Heading::kNone;
    }
  }

  // Whatever precedes an address is a margin of some other kind, a table's column, or the end of a sentence.
  bool read_from_address(Text text) {
    text.remove_prefix(std::min(contains(text, "/*") ? text.find("/*") : text.find('\t'), text.size()));
    const Margin margin = take_margin(text, {});
    return margin.address && read_instructions(text, margin);
  }

  // The second half of an encoding, a scheduling word, or an address whose instruction was wrapped onto the next line.
  void read_bare_figure(const Margin& margin) {
    constexpr std::size_t kEncodingDigits = 16;
    const bool is_word_alone =
        margin.encoding || (margin.address && (contains(line_, "0x") || trimmed(line_).size() >= kEncodingDigits));
    if (!is_word_alone) {
      if (margin.sure_address) wrapped_address_ = margin.address;
      return;
    }
    schedule_ = margin.encoding ? margin.encoding : margin.address;
    if (current() != nullptr && !interrupted_) add_encoding(*schedule_);
  }

  void add_encoding(std::uint64_t word) {
    int& words = current()->placements.back().encoded_words;
    auto& encoding = current()->instructions.back().encoding;
    if (!encoding) encoding.emplace();
    if (words < 2) (*encoding)[words++] = word;
  }

  // A line may hold several: a dual-issue pair, or a listing that lost its line ends.
  bool read_instructions(Text text, Margin margin) {
    if (!read_instruction(text, margin, false)) return false;
    for (;;) {
      margin = take_margin(text, {});
      if (margin.encoding) add_encoding(*margin.encoding);
      if (margin.address && text.empty()) add_encoding(*margin.address);
      margin.encoding.reset();
      margin.hashed = hashed_;
      const bool is_plain = !margin.address && !current()->placements.back().address;
      if (text.empty() || !(margin.sure_address || margin.control || is_plain) || !read_instruction(text, margin, true))
        return true;
    }
  }

  bool read_instruction(Text& text, const Margin& margin, bool follows_another) {
    Text rest = text;
    std::optional<Instruction> instruction = take_instruction(rest);
    if (!instruction || has_too_few_operands(*instruction)) return false;
    const bool clean = ends_cleanly(rest);
    skip_blanks(rest);
    const Text targets = take(rest, "(*\"") ? take_until(rest, '"') : Text();
    take(rest, "*)");
    // Blackwell's scheduling notes: &req={0} ?WAIT5_END_GROUP
    for (skip_blanks(rest); peek(rest) == '&' || peek(rest) == '?'; skip_blanks(rest))
      take_while(rest, [](char c) { return !is_blank(c) && c != ';'; });
    const bool terminated = take(rest, ';');
    if (follows_another && !margin.address && !terminated && peek(rest) != '}') return false;
    if (!is_credible(*instruction, margin, terminated, clean)) return false;
    if (is_aside(margin, rest)) {
      if (!follows_another) result_.left_out.push_back({line_number_, std::move(instruction->text)});
      return false;
    }
    add(std::move(*instruction), margin);
    if (targets.starts_with("BRANCH_TARGETS "))
      current()->branch_targets.emplace_back(current()->instructions.size() - 1, targets.substr(15));
    text = rest;
    return true;
  }

  // An instruction in a comment, or in a code span that a sentence goes on from.
  bool is_aside(const Margin& margin, Text rest) {
    if (margin.address) return false;
    const bool in_sentence =
        margin.in_code_span && skip_past(rest, "`") && std::any_of(rest.begin(), rest.end(), is_lower);
    return margin.commented || in_sentence || (margin.hashed && !hashed_ && !interrupted_);
  }

  bool is_credible(const Instruction& instruction, const Margin& margin, bool terminated, bool clean) {
    const bool placed = margin.sure_address || margin.control;
    if (!opcode(instruction).known()) {
      const bool has_register = std::any_of(instruction.operands.begin(), instruction.operands.end(), is_register);
      return placed ? terminated || clean : has_register && (terminated || (clean && instruction.operands.size() > 1));
    }
    if (placed || terminated || clean) return true;
    // A note after an instruction, in a dialect without `;`.
    return current() != nullptr && !interrupted_ && instruction.operands.size() > 1 && !current()->ends_function() &&
           (margin.address || !current()->has_addresses);
  }

  bool continues_current(const Instruction& instruction, const Margin& margin) {
    const Passage* passage = current();
    if (passage == nullptr || next_.heading == Heading::kFunction) return false;
    if (margin.hashed != hashed_ && !(margin.address && last_address_)) return false;
    if (margin.address && last_address_) {
      if (passage->table) return true;
      return *margin.address > *last_address_ && (!interrupted_ || *margin.address - *last_address_ <= 16);
    }
    if (interrupted_) return false;
    if (next_.heading == Heading::kLabel) return false;
    if (!passage->ends_function()) return true;
    const bool lost_address = passage->placements.back().address && next_.labels.empty();
    return !lost_address && !sets_stack_pointer(instruction);
  }

  void add(Instruction&& instruction, const Margin& margin) {
    if (!continues_current(instruction, margin)) start_passage(margin);
    Passage& passage = *current();
    for (auto& [label, index] : next_.labels)
      passage.labels.emplace_back(std::move(label), passage.instructions.size());
    next_.labels.clear();
    next_.heading = Heading::kNone;
    passage.cut = std::exchange(next_.cut, false) || passage.cut;
    if (!stack_.empty()) result_.locations.push_back(std::exchange(stack_, {}));
    has_location_ = has_location_ && !result_.locations.empty();
    instruction.location = has_location_ ? static_cast<int>(result_.locations.size()) - 1 : -1;
    instruction.control = margin.control;
    passage.instructions.push_back(std::move(instruction));
    passage.placements.push_back({line_number_, margin.address, margin.offset, std::exchange(schedule_, std::nullopt)});
    if (margin.encoding) add_encoding(*margin.encoding);
    if (margin.address) last_address_ = margin.address;
    passage.has_addresses = last_address_.has_value();
    style_.numbered = margin.numbered && !margin.address;
    hashed_ = margin.hashed;
    interrupted_ = false;
  }

  void start_passage(const Margin& margin) {
    Passage& passage = result_.passages.emplace_back();
    passage.heading = next_.heading;
    if (passage.heading != Heading::kNone) passage.name = next_.name;
    passage.architecture = next_.architecture;
    passage.registers = std::exchange(next_.registers, 0);
    passage.table = std::exchange(next_.table, false) || in_row_;
    passage.quoted = margin.quoted;

    last_address_.reset();
  }

  // Each line of an inline stack repeats the caller that the line before named.
  bool read_location(Text text) {
    if (!skip_past(text, "## File ")) return false;
    if (!stack_continues_) stack_.clear();
    std::optional<SourceLine> line = take_source_line(text);
    if (line && (stack_.empty() || stack_.back() != *line)) stack_.push_back(std::move(*line));
    stack_continues_ = false;
    while ((line = take_source_line(text))) {
      stack_.push_back(std::move(*line));
      stack_continues_ = true;
    }
    has_location_ = true;
    return true;
  }

  // A long row of dots closes one of cuobjdump's functions; a short one stands for lines that were cut.
  bool read_ellipsis(Text text) {
    if (text.find_first_not_of(".[]()<> ") != Text::npos && !text.starts_with("...")) return false;
    if (!contains(text, ".")) return false;
    (text.starts_with("........") ? interrupted_ : next_.cut) = true;
    return true;
  }

  void expect_function(Text name) {
    next_.heading = Heading::kFunction;
    next_.name = trimmed(name);
    next_.cut = has_location_ = false;
    interrupted_ = true;
  }

  void state_architecture(Text name) {
    name = take_while(name, is_word);
    if (parse_sm_version(name)) next_.architecture = name;
  }

  bool read_heading(Text text) {
    if (take(text, ".section") && is_blank(peek(text))) {
      text = trimmed(text);
      next_.labels.clear();
      next_.heading = Heading::kNone;
      if (take(text, ".text.")) expect_function(take_until(text, ','));
    } else if (take(text, ".text.") && text.ends_with(':')) {
      expect_function(text.substr(0, text.size() - 1));
    } else if (take(text, "Dump of assembler code for function ")) {
      expect_function(text.substr(0, text.rfind(':')));
    } else if (text.starts_with("Kernel Name") || text.starts_with("Function Name")) {
      read_table_title(text);
    } else if (take(text, "Function")) {
      skip_blanks(text);
      if (!take(text, ':') || (contains(trimmed(text), " ") && !contains(text, "("))) return false;
      expect_function(text);
    } else {
      return read_property(text);
    }
    return true;
  }

  // The view that mixes in source repeats the function's name for each file.
  void read_table_title(Text text) {
    const bool may_repeat = text.starts_with("Function");
    skip_past(text, "Name");
    take_while(text, [](char c) { return is_blank(c) || c == ':' || c == '"'; });
    text = text.substr(0, text.find('"'));
    if (may_repeat && current() != nullptr && current()->table && current()->name == trimmed(text)) return;
    expect_function(text);
    next_.table = true;
  }

  bool read_property(Text text) {
    if (text.starts_with(".version")) {
      in_ptx_ = true;
    } else if (take(text, ".target")) {
      if (!std::exchange(in_ptx_, false)) state_architecture(trimmed(text));
    } else if (take(text, "code for ") || take(text, "arch = ")) {
      state_architecture(text);
    } else if (text.starts_with(".headerflags") && skip_past(text, "EF_CUDA_SM")) {
      const std::string name = "sm_" + std::string(take_while(text, is_digit));
      if (!next_.architecture.starts_with(name)) state_architecture(name);
    } else if (skip_past(text, "SHI_REGISTERS=")) {
      next_.registers = take_number(text).value_or(0) & 0xff;
    } else {
      return false;
    }
    return true;
  }

  bool read_label(Text text, const Margin& margin) {
    Text rest = text;
    Text name = take_until(rest, ':');
    rest = trimmed(rest);
    Text behind = rest;
    take_margin(behind, {});
    const bool is_code_label = is_local_label(name) ||
                               std::all_of(name.begin(), name.end(), [](char c) { return is_word(c) && !is_lower(c); });
    const bool leads_instruction = !name.empty() && is_code_label && resembles_instruction(behind);
    if (!leads_instruction && !is_label_line(text)) return false;
    if (!leads_instruction) name = text.substr(0, text.size() - 1);
    next_.labels.emplace_back(name, 0);
    if (leads_instruction) {
      const Margin own = take_margin(rest, {});
      return read_instructions(rest, own.address || own.control ? own : margin);
    }
    if (next_.heading != Heading::kFunction && !is_local_label(name) && may_name_function(name)) {
      next_.heading = Heading::kLabel;
      next_.name = name;
    }
    return true;
  }

  // In the midst of code a label is a branch target; after its end, only if a branch has named it.
  bool may_name_function(Text name) {
    const Passage* passage = current();
    if (passage == nullptr || interrupted_ || next_.cut) return true;
    const auto names_it = [name](const Instruction& branch) {
      return !branch.operands.empty() && branch.operands.back().name == name;
    };
    constexpr std::ptrdiff_t kReach = 2000;
    const auto last = passage->instructions.end();
    return passage->ends_function() &&
           std::none_of(last - std::min(kReach, std::ssize(passage->instructions)), last, names_it);
  }

  ScannedText result_;
  Passage next_;  // what has been said of the next instruction
  Text line_;
  int line_number_ = 0;
  MarginStyle style_;
  std::optional<std::uint64_t> last_address_, wrapped_address_, schedule_;
  InlineStack stack_;
  bool stack_continues_ = false, has_location_ = false;
  bool interrupted_ = true;  // by prose, since the last instruction
  bool hashed_ = false;
  bool in_ptx_ = false, in_row_ = false;
};

}  // namespace

bool Passage::starts_function() const {
  const Placement& first = placements.front();
  const bool has_signature = heading == Heading::kLabel && (name.starts_with("_Z") || name.ends_with(')'));
  return has_signature || sets_stack_pointer(instructions.front()) || first.address == 0U || first.offset == 0U;
}

bool Passage::ends_function() const {
  // Padding is short, and looking no further keeps a text of NOPs linear.
  constexpr std::ptrdiff_t kLongestPadding = 64;
  const auto limit = instructions.rbegin() + std::min(kLongestPadding, std::ssize(instructions) - 1);
  const Instruction& last = *std::find_if(instructions.rbegin(), limit,
                                          [](const Instruction& instruction) { return instruction.mnemonic != "NOP"; });
  const Flow flow = opcode(last).flow;
  return (flow == Flow::kExit || flow == Flow::kReturn || flow == Flow::kBranch) && is_unconditional(last);
}

ScannedText scan_passages(std::string_view text, bool commented, std::string_view architecture) {
  return PassageScanner(commented, architecture).scan(text);
}

}  // namespace lanewise::sass
