#include "session/analyze/compile_commands.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/scan.hpp"

namespace lanewise::session {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// As a POSIX shell would split it, with no expansion.
Words split_command(std::string_view command) {
  Words words;
  bool in_word = false;
  char quote = '\0';
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char c = command[at], next = scan::peek(command, at + 1);
    const bool separates = quote == '\0' && (scan::is_blank(c) || c == '\n' || c == '\r');
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (c == '\\' && (quote == '\0' || (quote == '"' && scan::contains("\"\\$`", {&next, 1}))))
      words.back() += scan::peek(command, ++at);
    else if (quote == '\0' ? c == '"' || c == '\'' : c == quote)
      quote = quote == '\0' ? c : '\0';
    else if (!separates)
      words.back() += c;
  }
  return words;
}

// Only flags that are known to shape device code are taken, so a database can name no program to run.
class FlagReader {
 public:
  explicit FlagReader(fs::path folder) : folder_(std::move(folder)) {}

  void read(Words words, bool may_nest = true) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::string& word = words[at];
      const auto value_of = [&](std::string_view names) -> std::optional<std::string> {
        const std::string name = word.substr(0, word.find('='));
        if (word == name && scan::is_one_of(name, names)) return ++at < words.size() ? words[at] : "";
        if (scan::is_one_of(name, names)) return word.substr(name.size() + 1);
        if (word.size() > 2 && scan::is_one_of(word.substr(0, 2), names)) return word.substr(2);
        return std::nullopt;
      };
      if (const auto folder = value_of("-I -isystem --include-path --system-include"))
        build.include_folders.push_back(folder_ / *folder);
      else if (const auto definition = value_of("-D --define-macro"))
        build.definitions.push_back(*definition);
      else if (const auto file = value_of("--options-file -optf"); file && may_nest)
        read(split_command(read_file(folder_ / *file)), false);
      else if (const auto header = value_of("-include --pre-include"))
        add_plain("--pre-include=" + (folder_ / *header).string());
      else if (const auto value = value_of(kFlagsWithValues))
        add_plain(word.starts_with("-U") ? "-U" + *value : word.substr(0, word.find('=')) + '=' + *value);
      else if (scan::is_one_of(word, kSwitches))
        add_plain(word);
    }
  }

  load::BuildOptions build;

 private:
  static constexpr std::string_view kFlagsWithValues =
      "-U -std --std -ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad --fmad -maxrregcount --maxrregcount "
      "-rdc --relocatable-device-code -Xptxas --ptxas-options";
  static constexpr std::string_view kSwitches =
      "-G --device-debug -use_fast_math --use_fast_math -expt-relaxed-constexpr --expt-relaxed-constexpr "
      "-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda -restrict --restrict "
      "-extra-device-vectorization --extra-device-vectorization";

  // nvcc hands its flags to a shell.
  void add_plain(std::string flag) {
    if (flag.find_first_of("\"'$`\\;&|<>()\n") != std::string::npos)
      throw bad_input("the project's flag {} has characters that cannot be passed to nvcc safely", flag);
    if (const std::size_t gnu = flag.find("=gnu++"); gnu != std::string::npos) flag.replace(gnu, 4, "=c");
    build.nvcc_flags.push_back(std::move(flag));
  }

  fs::path folder_;
};

void prepend(Words& own, const Words& earlier) { own.insert(own.begin(), earlier.begin(), earlier.end()); }

}  // namespace

void add_project_flags(const std::string& database, const std::string& source, load::BuildOptions& build) {
  const fs::path path = fs::is_directory(database) ? fs::path(database) / "compile_commands.json" : fs::path(database);
  try {
    for (const nlohmann::json& entry : nlohmann::json::parse(read_file(path))) {
      const fs::path folder = path.parent_path() / entry.at("directory").get<std::string>();
      std::error_code missing;
      if (!fs::equivalent(folder / entry.at("file").get<std::string>(), source, missing)) continue;
      FlagReader flags(folder);
      flags.read(entry.contains("arguments") ? entry["arguments"].get<Words>()
                                             : split_command(entry.at("command").get<std::string>()));
      prepend(build.include_folders, flags.build.include_folders);
      prepend(build.definitions, flags.build.definitions);
      prepend(build.nvcc_flags, flags.build.nvcc_flags);
      return;
    }
  } catch (const nlohmann::json::exception& error) {
    throw bad_input("{} is not a compilation database: {}", path.string(), error.what());
  }
  throw bad_input("{} has no entry for {}", path.string(), source);
}

}  // namespace lanewise::session
