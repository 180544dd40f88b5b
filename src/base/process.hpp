#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/file.hpp"

namespace lanewise {

struct ProcessSetup {
  std::vector<std::string> arguments;            // the first is the executable's path
  std::vector<std::string> environment;          // "NAME=value" sets a variable and "NAME" removes it
  std::vector<std::pair<int, int>> descriptors;  // one of ours, and its number in the child
};

struct ProcessEnd {
  int status = 0;
  int signal = 0;  // that killed it

  bool succeeded() const { return status == 0 && signal == 0; }
  std::string describe() const;  // "exited with status 1"
};

// A child process. No shell is involved. One that was not waited for is killed.
class Process {
 public:
  explicit Process(const ProcessSetup& setup);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  int id() const { return id_; }
  ProcessEnd wait();
  std::optional<ProcessEnd> ended();  // does not wait

 private:
  std::optional<ProcessEnd> reap(int flags);

  int id_ = -1;
};

struct ToolOutput {
  ProcessEnd end;
  std::string output;
  std::string errors;
};

// Runs a tool to its end, with no input.
ToolOutput run_tool(std::vector<std::string> arguments, std::vector<std::string> environment = {});

// Its standard output. Throws its messages where it fails.
std::string tool_output(std::vector<std::string> arguments, std::vector<std::string> environment = {});

// The first executable of this name in `folders`, which are separated by colons.
std::optional<std::string> find_executable(const std::string& name, std::string_view folders);
std::optional<std::string> find_on_path(const std::string& name);

// Empty where it is not set.
std::string environment_variable(const char* name);

// The build folder or the install prefix: what holds this code's bin/ or lib/lanewise/.
const std::string& installation_root();

}  // namespace lanewise
