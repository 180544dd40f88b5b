#include "cli/output.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/file.hpp"

namespace lanewise::cli {
namespace {

// Expands ncu's file macros: %q{NAME}, %h, %p, %% and, as `number`, %i.
std::string expand_macros(std::string_view pattern, int number) {
  std::string path;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view rest = pattern.substr(at);
    if (rest.starts_with("%q{") && rest.find('}') != std::string_view::npos) {
      const std::string name(rest.substr(3, rest.find('}') - 3));
      const char* value = std::getenv(name.c_str());
      if (value == nullptr) throw bad_input("-o names the environment variable {}, which is not set", name);
      path += value;
      at += name.size() + 2;
    } else if (rest.starts_with("%h")) {
      std::array<char, 256> host{};
      gethostname(host.data(), host.size() - 1);
      path += host.data();
    } else if (rest.starts_with("%p") || rest.starts_with("%i")) {
      path += std::to_string(rest[1] == 'p' ? getpid() : number);
    } else {
      path += rest.front();
      if (!rest.starts_with("%%")) continue;
    }
    ++at;
  }
  return path;
}

// %i is the lowest positive number that names no file yet.
std::string first_free_path(std::string_view pattern) {
  for (int number = 1;; ++number) {
    std::string path = expand_macros(pattern, number);
    if (access(path.c_str(), F_OK) != 0 || path == expand_macros(pattern, number + 1)) return path;
  }
}

}  // namespace

void Output::declare(Options& options, std::vector<std::string> formats) {
  formats_ = std::move(formats);
  options.choice("--format", &format_, formats_,
                 "The report's form (default: by -o's extension, or " + formats_[0] + ")");
  if (std::ranges::count(formats_, "csv") != 0) options.flag("--csv", &csv_, "The same as --format csv");
  options.add("-o,--output,--export,--log-file", &path_, "FILE",
              "Write the report here; %q{VAR}, %i, %p and %h expand");
  options.flag("-f,--force-overwrite", &overwrite_, "");  // ncu needs it; here a report is always replaced
  options.choice("--color", &colour_, {"auto", "always", "never"}, "Colour in text (default: on a terminal)");
}

void Output::prepare(const std::vector<std::string>& inputs) {
  if (csv_ && !format_.empty() && format_ != "csv") throw bad_input("--csv contradicts --format {}", format_);
  if (csv_) format_ = "csv";
  path_ = path_ == "-" ? "" : first_free_path(path_);
  if (format_.empty()) {
    const auto named =
        std::ranges::find_if(formats_, [&](const std::string& name) { return path_.ends_with('.' + name); });
    format_ = named != formats_.end() ? *named : formats_.front();
  }
  if (to_stdout()) return;
  require_writable(path_);
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, path_, missing)) throw bad_input("-o {} would overwrite an input", path_);
  }
}

bool Output::colour() const {
  if (colour_ != "auto") return colour_ == "always";
  const char* refused = std::getenv("NO_COLOR");
  return to_stdout() && isatty(STDOUT_FILENO) != 0 && (refused == nullptr || *refused == '\0');
}

void Output::write(std::string_view report) const {
  stream([&](const TextSink& sink) { sink(report); });
}

void Output::stream(const std::function<void(const TextSink&)>& produce) const {
  if (!to_stdout()) return stream_to_file(path_, produce);
  produce([](std::string_view piece) {
    if (!write_all(STDOUT_FILENO, piece)) throw bad_input("cannot write the report: {}", std::strerror(errno));
  });
}

}  // namespace lanewise::cli
