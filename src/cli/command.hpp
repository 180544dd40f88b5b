#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"

namespace lanewise::cli {

// A command's options. This keeps the command-line library, which is slow to compile, in one file.
class Options {
 public:
  // A bool is a flag; a vector takes one value each time that the option is given.
  using Target = std::variant<bool*, int*, unsigned*, std::uint64_t*, double*, std::string*, std::optional<double>*,
                              std::optional<std::uint64_t>*, std::optional<std::string>*, std::vector<std::string>*>;

  virtual ~Options() = default;

  // `names` is like "-k,--kernel-name", and `value_name` like "NAME". An empty `help` hides the option.
  virtual void add(const std::string& names, Target target, const std::string& value_name, const std::string& help) = 0;
  virtual void choice(const std::string& names, std::string* target, const std::vector<std::string>& choices,
                      const std::string& help) = 0;
  void flag(const std::string& names, bool* target, const std::string& help) { add(names, target, "", help); }
  // A flag that may also be followed by yes, no, on or off, as ncu's are.
  virtual void toggle(const std::string& name, bool* target, const std::string& help) = 0;

  // Required, unless the target is an optional. A vector takes all that remain.
  virtual void positional(const std::string& name, Target target, const std::string& help) = 0;

  // Takes what follows "--". With `after_program`, as in ncu, all that follows an executable needs no "--".
  virtual void program_arguments(std::vector<std::string>* target, bool after_program) = 0;

  // Ends the command's --help.
  virtual void examples(const std::string& text) = 0;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;
  // An Error that it throws is printed and gives the exit status.
  virtual ExitStatus run() = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> command;
};

std::vector<CommandEntry>& commands();

// A constant of this type in a command's file adds the command to the program.
template <class Kind>
struct Registration {
  Registration(const char* name, const char* summary) {
    commands().push_back({name, summary, std::make_unique<Kind>()});
  }
};

// Prints "lanewise: <message>" on standard error.
void tell_user(const std::string& message);

}  // namespace lanewise::cli
