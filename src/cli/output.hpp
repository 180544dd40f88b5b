#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "cli/command.hpp"

namespace lanewise::cli {

// Where a command's report goes and in what form: --format, --csv, -o and --color.
class Output {
 public:
  // The first of `formats` is the default.
  void declare(Options& options, std::vector<std::string> formats = {"text", "json", "csv", "html", "sarif"});

  // Settles the file's name and the format. Throws where the file could not be written or is one of `inputs`, so
  // call it before the work.
  void prepare(const std::vector<std::string>& inputs = {});

  const std::string& format() const { return format_; }
  bool to_stdout() const { return path_.empty(); }
  bool colour() const;

  // A file is replaced in one step.
  void write(std::string_view report) const;
  void stream(const std::function<void(const TextSink&)>& produce) const;

 private:
  std::vector<std::string> formats_;
  std::string format_;
  std::string path_;
  std::string colour_ = "auto";
  bool csv_ = false;
  bool overwrite_ = false;
};

}  // namespace lanewise::cli
