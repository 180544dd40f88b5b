#include <map>

#include "base/kernel_name.hpp"
#include "base/scan.hpp"
#include "base/wording.hpp"
#include "report/formats.hpp"
#include "report/metric_selection.hpp"
#include "results/reflection.hpp"

// The shape of `ncu --csv --page raw --print-units base`: names, units, then a row for each launch.
namespace lanewise::report {
namespace {

using Cells = std::vector<std::string>;

struct Subject {
  const results::Report* report;
  const results::Launch* launch;  // null for a kernel that was not run
  const results::Kernel* kernel;  // null for a program's launch
};

void collect(const results::Report& report, std::vector<Subject>& subjects) {
  for (const results::Shared<results::Launch>& launch : report.launches)
    subjects.push_back({&report, launch.get(), nullptr});
  for (const results::Kernel& kernel : report.kernels) subjects.push_back({&report, kernel.launch.get(), &kernel});
  for (const results::Report& other : report.other_gpus) collect(other, subjects);
}

template <class Visit>
void for_each_value(const Subject& subject, Visit&& visit) {
  if (subject.launch)
    for (const auto& [name, value] : subject.launch->metrics.entries()) visit(name, value);
  if (!subject.kernel) return;
  results::for_each_field(subject.kernel->static_, [&](std::string_view name, const auto& count) {
    if (const std::optional<std::uint64_t> known = count) visit(std::string("static__").append(name), *known);
  });
}

// "9.0" for sm_90
std::string capability_of(std::string_view arch) {
  if (!scan::take(arch, "sm_")) return std::string(arch);
  const std::string_view digits = arch.substr(0, arch.find_first_not_of("0123456789"));
  if (digits.empty()) return {};
  return std::string(digits.substr(0, digits.size() - 1)) + '.' + digits.back();
}

Cells leading_cells(const Subject& subject) {
  const results::Launch* launch = subject.launch;
  const results::Listing* listing = launch ? launch->listing.get() : subject.kernel->listing.get();
  const Cells& inputs = subject.report->inputs;
  return {"0",
          std::string(inputs.empty() ? "" : base_name(inputs.front())),
          "localhost",
          demangled(launch ? launch->kernel : subject.kernel->name),
          "1",
          "0",
          launch ? position_text(launch->block) : "",
          launch ? position_text(launch->grid) : "",
          subject.report->provenance.gpu,
          listing ? capability_of(listing->arch) : ""};
}

}  // namespace

std::string csv_row(const Cells& cells) {
  std::string row;
  for (const std::string& cell : cells) {
    row += row.empty() ? "\"" : ",\"";
    const bool is_number = cell.find_first_not_of("0123456789.", 1) == std::string::npos;
    if (cell.find_first_of("=+-@\t\r") == 0 && !is_number) row += '\'';
    for (const char c : cell) row.append(c == '"' ? 2 : 1, c);
    row += '"';
  }
  return row + '\n';
}

void write_csv(const results::Report& report, const Sink& sink) {
  std::vector<Subject> subjects;
  collect(report, subjects);
  std::map<std::string, std::size_t, std::less<>> columns;
  std::map<const void*, std::string> rows;  // without their IDs; repeats of a launch share one
  const auto identity = [](const Subject& subject) {
    return subject.kernel ? static_cast<const void*>(subject.kernel) : subject.launch;
  };
  for (const Subject& subject : subjects)
    if (rows.try_emplace(identity(subject)).second)
      for_each_value(subject, [&](std::string_view name, double) {
        if (!columns.contains(name)) columns.emplace(name, 0);
      });

  Cells names{"ID",     "Process ID", "Process Name", "Host Name", "Kernel Name", "Context",
              "Stream", "Block Size", "Grid Size",    "Device",    "CC"};
  Cells units(names.size());
  for (auto& [name, column] : columns) {
    column = names.size() - 1;
    names.push_back(name);
    units.emplace_back(unit_of(name));
  }
  sink(csv_row(names) + csv_row(units));

  for (std::size_t id = 0; id < subjects.size(); ++id) {
    std::string& row = rows[identity(subjects[id])];
    if (row.empty()) {
      Cells cells = leading_cells(subjects[id]);
      cells.resize(names.size() - 1, "n/a");
      for_each_value(subjects[id], [&](std::string_view name, double value) {
        cells[columns.find(name)->second] = metric_text(value);
      });
      row = csv_row(cells);
    }
    sink(('"' + std::to_string(id)).append("\",").append(row));
  }
}

}  // namespace lanewise::report
