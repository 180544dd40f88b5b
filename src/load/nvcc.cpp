#include "load/nvcc.hpp"

#include <filesystem>
#include <functional>
#include <sstream>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "load/cache.hpp"
#include "load/tools.hpp"

namespace lanewise::load {
namespace {

namespace fs = std::filesystem;

bool is_plain(const std::string& path) { return path.find_first_of("\"$`\\,\n") == std::string::npos; }

// nvcc splits a value at commas and removes one level of backslashes; its shell removes another.
std::string escaped_definition(const std::string& definition) {
  std::string text;
  for (const char letter : definition) {
    if (letter == ',') text += '\\';
    if (letter == '$' || letter == '`') text += R"(\\)";
    if (letter == '\\') text += R"(\\\)";
    text += letter;
  }
  return text;
}

// The files in a make rule that names one on each line.
std::vector<std::string> prerequisites(const std::string& rule) {
  std::vector<std::string> paths;
  std::istringstream lines(rule.substr(rule.find(':') + 1));
  for (std::string line; std::getline(lines >> std::ws, line);) {
    const bool last = !line.ends_with(" \\");
    if (!last) line.resize(line.size() - 2);
    for (std::size_t at = 0; (at = line.find("\\ ", at)) != std::string::npos;) line.erase(at, 1);
    if (line != "\\") paths.push_back(line);
    if (last && !paths.empty()) break;
  }
  return paths;
}

// An entry is a line with a stamp and a path for each file that was read, an empty line, and the product.
std::optional<std::string> product_if_current(std::string_view entry) {
  while (!entry.starts_with('\n')) {
    const std::string_view line = entry.substr(0, entry.find('\n'));
    const std::size_t space = line.find(' ');
    if (file_stamp(std::string(line.substr(space + 1))) != line.substr(0, space)) return std::nullopt;
    entry.remove_prefix(line.size() + 1);
  }
  return std::string(entry.substr(1));
}

// None where a file cannot be vouched for, as one that was saved while nvcc ran.
std::optional<std::string> stamps_of(const std::vector<std::string>& paths, const TemporaryFolder& scratch,
                                     fs::file_time_type started) {
  std::string stamps;
  for (const std::string& path : paths) {
    if (path.starts_with(scratch.path())) continue;
    std::error_code missing;
    const fs::file_time_type changed = fs::last_write_time(path, missing);
    if (missing || (changed > started && changed <= fs::file_time_type::clock::now())) return std::nullopt;
    stamps += file_stamp(path) + ' ' + path + '\n';
  }
  return stamps + '\n';
}

// Lays the step's inputs out in a scratch folder, and gives the arguments that name them and the file "rule".
using Staging = std::function<std::vector<std::string>(const TemporaryFolder&)>;

std::string run_step(std::string key, std::vector<std::string> flags, std::vector<std::string> environment,
                     const Staging& stage) {
  const CudaTool nvcc("nvcc");
  key += nvcc.identity() + file_stamp(find_on_path("g++").value_or("")) + fs::current_path().string();
  for (const char* name :
       {"NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"})
    key += '\0' + environment_variable(name);
  for (const auto* words : {&flags, &environment})
    for (const std::string& word : *words) key += '\0' + word;
  if (const std::optional<std::string> entry = cache_find(key))
    if (std::optional<std::string> product = product_if_current(*entry)) return std::move(*product);

  const TemporaryFolder scratch;
  const fs::file_time_type started = fs::last_write_time(scratch.path());
  const std::vector<std::string> inputs = stage(scratch);
  flags.insert(flags.begin(), inputs.begin(), inputs.end());
  flags.insert(flags.end(), {"-o", scratch / "product"});
  environment.push_back("TMPDIR=" + scratch.path());
  nvcc.run(flags, environment);

  std::string product = read_file(scratch / "product");
  if (const auto stamps = stamps_of(prerequisites(read_file(scratch / "rule")), scratch, started))
    cache_store(key, *stamps + product);
  return product;
}

// `place` gives the path of the source, after putting it in the scratch folder if need be.
std::string compile_step(std::string key, std::vector<std::string> flags, const BuildOptions& options,
                         const std::function<std::string(const TemporaryFolder&)>& place) {
  std::string odd_folders;
  for (const std::string& folder : options.include_folders) {
    if (is_plain(folder))
      flags.push_back("-I" + folder);
    else
      odd_folders += (odd_folders.empty() ? "" : ":") + folder;
  }
  std::vector<std::string> environment;
  if (const std::string inherited = environment_variable("CPATH"); !odd_folders.empty())
    environment.push_back("CPATH=" + odd_folders + (inherited.empty() ? "" : ':' + inherited));
  for (const std::string& definition : options.definitions) flags.push_back("-D" + escaped_definition(definition));

  return run_step(std::move(key), std::move(flags), std::move(environment), [&](const TemporaryFolder& scratch) {
    return std::vector<std::string>{place(scratch), "-MD", "-MF", scratch / "rule"};
  });
}

}  // namespace

std::string nvcc_compile(const std::string& source, std::vector<std::string> flags, const BuildOptions& options) {
  return compile_step(
      source + content_hash(read_file(source)), std::move(flags), options, [&](const TemporaryFolder& scratch) {
        std::string input = source;
        if (const fs::path whole = fs::absolute(source); !is_plain(whole) || source.starts_with('-')) {
          input = scratch / ("source" + whole.extension().string());
          const bool has_quote = whole.native().find('"') != std::string::npos;
          write_file(input,
                     has_quote ? "#include <" + whole.string() + ">\n" : "#include \"" + whole.string() + "\"\n");
        }
        return input;
      });
}

std::string nvcc_compile_text(std::string_view text, std::vector<std::string> flags, const BuildOptions& options) {
  return compile_step(content_hash(text), std::move(flags), options, [text](const TemporaryFolder& scratch) {
    write_file(scratch / "generated.cu", text);
    return scratch / "generated.cu";
  });
}

std::string nvcc_link(const std::vector<LinkInput>& inputs, std::vector<std::string> flags) {
  std::string key = "link";
  for (const LinkInput& input : inputs) key += input.path + file_stamp(input.path) + content_hash(input.contents);
  return run_step(key, std::move(flags), {}, [&](const TemporaryFolder& scratch) {
    std::vector<std::string> arguments = {"-Xlinker", "--dependency-file=" + scratch / "rule"};
    for (const LinkInput& input : inputs) {
      const std::string staged = scratch / std::to_string(arguments.size());
      if (input.path.empty()) {
        write_file(arguments.emplace_back(staged + ".o"), input.contents);
      } else if (const fs::path whole = fs::absolute(input.path); is_plain(whole)) {
        arguments.push_back(whole);
      } else {
        fs::create_symlink(whole, arguments.emplace_back(staged + whole.extension().string()));
      }
    }
    return arguments;
  });
}

}  // namespace lanewise::load
