#include "cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <string_view>
#include <type_traits>

#include "load/compile.hpp"

namespace lanewise::cli {
namespace {

constexpr std::array<std::string_view, 8> kHelpOrder = {"profile", "analyze", "explain", "numerics",
                                                        "diff",    "peak",    "gpus",    "calibrate"};

template <class Value>
constexpr bool kIsOptional = requires(Value value) {
  value.has_value();
};

// The library would read "-1" as a huge count.
std::string refuse_negative(const std::string& text) { return text.starts_with('-') ? "cannot be negative" : ""; }

class DeclaredOptions final : public Options {
 public:
  explicit DeclaredOptions(CLI::App& app) : app_(app) {}

  void add(const std::string& names, Target target, const std::string& value_name, const std::string& help) override {
    CLI::Option* option = std::visit([&](auto* value) { return bind(names, value); }, target);
    option->description(help)->type_name(value_name)->allow_extra_args(false);
    if (!std::holds_alternative<std::vector<std::string>*>(target)) option->take_last();
    if (help.empty()) option->group("");
  }

  void choice(const std::string& names, std::string* target, const std::vector<std::string>& choices,
              const std::string& help) override {
    const std::string listed = CLI::detail::join(choices, "|");
    add(names, target, listed, help);
    app_.get_options().back()->check([choices, listed](const std::string& text) {
      return std::ranges::count(choices, text) != 0 ? "" : "'" + text + "' is not one of " + listed;
    });
  }

  void toggle(const std::string& name, bool* target, const std::string& help) override {
    flag(name, target, help);
    toggles_.push_back(name);
  }

  void positional(const std::string& name, Target target, const std::string& help) override {
    std::visit(
        [&]<class Value>(Value* value) {
          const bool bracketed = name.starts_with('[');
          bind(bracketed ? name.substr(1, name.size() - 2) : name, value)
              ->description(help)
              ->type_name("")
              ->required(!kIsOptional<Value> && !bracketed);
        },
        target);
  }

  void program_arguments(std::vector<std::string>* target, bool after_program) override {
    program_arguments_ = target;
    after_program_ = after_program;
  }

  void examples(const std::string& text) override { app_.footer("Examples:\n" + text); }

  // The library takes a flag's value only after "=".
  void join_toggles(std::vector<std::string>& words) const {
    constexpr std::array<std::string_view, 8> kValues = {"yes", "no", "on", "off", "true", "false", "1", "0"};
    for (auto word = words.begin() + 1; words.end() - word > 1 && *word != "--"; ++word) {
      if (word == first_input(words.begin() + 1, words.end()) && !load::is_source(*word)) break;
      if (std::ranges::count(toggles_, *word) == 0 || std::ranges::count(kValues, word[1]) == 0) continue;
      *word += '=' + word[1];
      words.erase(word + 1);
    }
  }

  // Moves the profiled program's own arguments out of `words`, whose first is the command's name.
  void take_program_arguments(std::vector<std::string>& words) const {
    if (program_arguments_ == nullptr) return;
    auto own_end = std::ranges::find(words, "--");
    auto first = own_end;
    if (own_end != words.end()) {
      ++first;
      // "lanewise profile -- ./app 1" puts the program itself after the dashes.
      if (first != words.end() && first_input(words.begin() + 1, own_end) == own_end)
        std::iter_swap(own_end++, first++);
    } else if (const auto input = first_input(words.begin() + 1, words.end());
               after_program_ && input != words.end() && !load::is_source(*input)) {
      first = own_end = input + 1;
    }
    program_arguments_->assign(first, words.end());
    words.erase(own_end, words.end());
  }

 private:
  using Word = std::vector<std::string>::iterator;

  Word first_input(Word word, Word end) const {
    for (; word != end && word->size() > 1 && word->starts_with('-'); ++word) {
      const CLI::Option* option = app_.get_option_no_throw(*word);
      if (option != nullptr && option->get_items_expected_min() > 0 && word + 1 != end) ++word;
    }
    return word;
  }

  CLI::Option* bind(const std::string& names, bool* value) { return app_.add_flag(names, *value); }

  template <class Value>
  CLI::Option* bind(const std::string& names, Value* value) {
    CLI::Option* option = app_.add_option(names, *value);
    if (std::is_unsigned_v<Value> || std::is_same_v<Value, std::optional<std::uint64_t>>)
      option->check(refuse_negative);
    return option;
  }

  CLI::App& app_;
  std::vector<std::string>* program_arguments_ = nullptr;
  std::vector<std::string> toggles_;
  bool after_program_ = false;
};

}  // namespace

Command* parse(std::vector<std::string> words) {
  CLI::App app("A GPU kernel profiler that needs no GPU.", "lanewise");
  app.set_version_flag("--version", "lanewise " LANEWISE_VERSION);
  app.get_formatter()->column_width(36);
  app.footer("Run 'lanewise COMMAND --help' for a command's options.");
  if (words.empty()) words = {"--help"};
  if (words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }

  Command* chosen = nullptr;
  const std::string name = words.front();
  std::ranges::sort(commands(), {},
                    [](const CommandEntry& entry) { return std::ranges::find(kHelpOrder, entry.name); });
  for (const CommandEntry& entry : commands()) {
    CLI::App* subcommand = app.add_subcommand(entry.name, entry.summary)->group("Commands")->footer("");
    if (entry.name != name) continue;
    chosen = entry.command.get();
    DeclaredOptions options(*subcommand);
    chosen->declare(options);
    options.join_toggles(words);
    options.take_program_arguments(words);
  }
  if (chosen == nullptr && !name.starts_with('-'))
    throw bad_input("'{}' is not a command; see 'lanewise --help'", name);

  try {
    std::ranges::reverse(words);
    app.require_subcommand(1)->parse(words);
    return chosen;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw bad_input("{}; see 'lanewise {}--help'", error.what(), chosen != nullptr ? name + ' ' : "");
  }
}

}  // namespace lanewise::cli
