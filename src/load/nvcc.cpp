#include "load/nvcc.hpp"

#include <filesystem>
#include <functional>
#include <sstream>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "load/cache.hpp"
#include "load/plain_path.hpp"
#include "load/tools.hpp"

namespace lanewise::load {
namespace {

namespace fs = std::filesystem;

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
  for (const std::string& given : paths) {
    const std::string path = original_path(given);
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

std::string run_step(std::string key, std::vector<std::string> flags, const Staging& stage) {
  const CudaTool nvcc("nvcc");
  key += nvcc.identity() + file_stamp(find_on_path("g++").value_or("")) + fs::current_path().string();
  for (const char* name :
       {"NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"})
    key += '\0' + environment_variable(name);
  for (const std::string& word : flags) key += '\0' + word;
  if (const std::optional<std::string> entry = cache_find(key))
    if (std::optional<std::string> product = product_if_current(*entry)) return std::move(*product);

  const TemporaryFolder scratch;
  const fs::file_time_type started = fs::last_write_time(scratch.path());
  const std::vector<std::string> inputs = stage(scratch);
  flags.insert(flags.begin(), inputs.begin(), inputs.end());
  flags.insert(flags.end(), {"-o", scratch / "product"});
  nvcc.run(flags, {"TMPDIR=" + scratch.path()});

  std::string product = read_file(scratch / "product");
  if (const auto stamps = stamps_of(prerequisites(read_file(scratch / "rule")), scratch, started))
    cache_store(key, *stamps + product);
  return product;
}

// `place` gives the arguments that name the source, after putting it in the scratch folder if need be.
std::string compile_step(std::string key, std::vector<std::string> flags, const BuildOptions& options,
                         const Staging& place) {
  for (const std::string& folder : options.include_folders) key += '\0' + folder;
  for (const std::string& definition : options.definitions) flags.push_back("-D" + escaped_definition(definition));
  return run_step(std::move(key), std::move(flags), [&](const TemporaryFolder& scratch) {
    std::vector<std::string> arguments = place(scratch);
    for (const std::string& folder : options.include_folders) arguments.push_back("-I" + plain_path(folder, scratch));
    arguments.insert(arguments.end(), {"-MD", "-MF", scratch / "rule"});
    return arguments;
  });
}

}  // namespace

std::string nvcc_compile(const std::string& source, std::vector<std::string> flags, const BuildOptions& options) {
  return compile_step(source + content_hash(read_file(source)), std::move(flags), options,
                      [&](const TemporaryFolder& scratch) {
                        std::vector<std::string> arguments = {plain_path(source, scratch)};
                        // Its own headers do not lie beside the link.
                        if (arguments[0] != source)
                          arguments.push_back("-I" + plain_path(fs::absolute(source).parent_path(), scratch));
                        return arguments;
                      });
}

std::string nvcc_compile_text(std::string_view text, std::vector<std::string> flags, const BuildOptions& options) {
  return compile_step(content_hash(text), std::move(flags), options, [text](const TemporaryFolder& scratch) {
    write_file(scratch / "generated.cu", text);
    return std::vector{scratch / "generated.cu"};
  });
}

std::string nvcc_link(const std::vector<LinkInput>& inputs, std::vector<std::string> flags) {
  std::string key = "link";
  for (const LinkInput& input : inputs) key += input.path + file_stamp(input.path) + content_hash(input.contents);
  return run_step(key, std::move(flags), [&](const TemporaryFolder& scratch) {
    std::vector<std::string> arguments = {"-Xlinker", "--dependency-file=" + scratch / "rule"};
    for (const LinkInput& input : inputs) {
      arguments.push_back(input.path.empty() ? scratch / fmt::format("{}.o", arguments.size())
                                             : plain_path(input.path, scratch));
      if (input.path.empty()) write_file(arguments.back(), input.contents);
    }
    return arguments;
  });
}

}  // namespace lanewise::load
