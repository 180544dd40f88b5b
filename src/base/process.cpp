#include "base/process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"

namespace lanewise {
namespace {

std::string_view variable_name(std::string_view setting) { return setting.substr(0, setting.find('=')); }

std::vector<char*> changed_environment(const std::vector<std::string>& changes) {
  std::vector<char*> settings;
  for (char** setting = environ; *setting != nullptr; ++setting)
    if (std::ranges::count(changes, variable_name(*setting), variable_name) == 0) settings.push_back(*setting);
  for (const std::string& change : changes)
    if (variable_name(change) != change) settings.push_back(const_cast<char*>(change.c_str()));
  settings.push_back(nullptr);
  return settings;
}

std::string captured(const Descriptor& file) {
  lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get());
}

}  // namespace

std::string ProcessEnd::describe() const {
  if (signal != 0) return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
  return fmt::format("exited with status {}", status);
}

Process::Process(const ProcessSetup& setup) {
  std::vector<char*> arguments;
  arguments.reserve(setup.arguments.size() + 1);
  for (const std::string& argument : setup.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  const std::vector<char*> environment = changed_environment(setup.environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [ours, theirs] : setup.descriptors) posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);  // to the empty one
  const int failure = posix_spawn(&id_, arguments.front(), &actions, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw bad_input("cannot run {}: {}", arguments.front(), std::strerror(failure));
}

Process::~Process() {
  if (id_ < 0) return;
  kill(id_, SIGKILL);
  wait();
}

ProcessEnd Process::wait() { return reap(0).value_or(ProcessEnd{}); }

std::optional<ProcessEnd> Process::ended() { return reap(WNOHANG); }

std::optional<ProcessEnd> Process::reap(int flags) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(id_, &status, flags)) == 0) return std::nullopt;
  id_ = -1;
  return WIFSIGNALED(status) ? ProcessEnd{.signal = WTERMSIG(status)} : ProcessEnd{.status = WEXITSTATUS(status)};
}

ToolOutput run_tool(std::vector<std::string> arguments, std::vector<std::string> environment) {
  const Descriptor input = memory_file(), output = memory_file(), errors = memory_file();
  const ProcessEnd end =
      Process({std::move(arguments),
               std::move(environment),
               {{input.get(), STDIN_FILENO}, {output.get(), STDOUT_FILENO}, {errors.get(), STDERR_FILENO}}})
          .wait();
  return {end, captured(output), captured(errors)};
}

std::string tool_output(std::vector<std::string> arguments, std::vector<std::string> environment) {
  const std::string name = arguments.front().substr(arguments.front().rfind('/') + 1);
  ToolOutput tool = run_tool(std::move(arguments), std::move(environment));
  if (tool.end.succeeded()) return std::move(tool.output);
  const std::string& messages = tool.errors.empty() ? tool.output : tool.errors;
  throw bad_input("{} {}:\n{}", name, tool.end.describe(), messages.substr(0, messages.find_last_not_of('\n') + 1));
}

std::optional<std::string> find_executable(const std::string& name, std::string_view folders) {
  while (!folders.empty()) {
    const std::string_view folder = folders.substr(0, folders.find(':'));
    folders.remove_prefix(std::min(folder.size() + 1, folders.size()));
    std::string path = fmt::format("{}/{}", folder, name);
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

std::optional<std::string> find_on_path(const std::string& name) {
  return find_executable(name, environment_variable("PATH"));
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

const std::string& installation_root() {
  static const std::string root = [] {
    Dl_info symbol;
    link_map* object = nullptr;
    dladdr1(reinterpret_cast<void*>(&installation_root), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
    std::array<char, PATH_MAX> resolved{};
    if (realpath(*object->l_name != '\0' ? object->l_name : "/proc/self/exe", resolved.data()) == nullptr)
      return std::string();
    const std::string file = resolved.data(), folder = file.substr(0, file.rfind('/'));
    return folder.substr(0, folder.ends_with("/lib/lanewise") ? folder.rfind("/lib/") : folder.rfind('/'));
  }();
  return root;
}

}  // namespace lanewise
