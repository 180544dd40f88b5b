#include "load/disassembler.hpp"

#include <algorithm>
#include <utility>

#include "base/file.hpp"
#include "base/parallel.hpp"
#include "load/cache.hpp"
#include "load/tools.hpp"

namespace lanewise::load {
namespace {

// nvdisasm reads about this much code in the time that it takes to start.
constexpr std::uint64_t kStartCostBytes = 128 << 10;
// Bounds its memory and the length of its command line.
constexpr std::uint64_t kMaxBatchBytes = 2 << 20;

// Each section's text opens with a rule such as "//--------------------- .text.name ------".
std::map<std::string_view, std::string_view> texts_by_function(std::string_view listing) {
  constexpr std::string_view kRule = "\n//--------------------- ", kCode = ".text.";
  std::map<std::string_view, std::string_view> texts;
  for (std::size_t at = listing.find(kRule); at != std::string_view::npos;) {
    const std::size_t end = listing.find(kRule, at + 1);
    const std::string_view text = listing.substr(at, end - at), title = text.substr(kRule.size());
    if (title.starts_with(kCode)) texts[title.substr(0, title.find(' ')).substr(kCode.size())] = text;
    at = end;
  }
  return texts;
}

// Operands are padded to the width of the longest, which is most of the text.
std::string without_padding(std::string_view text) {
  std::string compact;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    const bool names_a_file = line.find("//##") != std::string_view::npos;
    std::unique_copy(line.begin(), line.end(), std::back_inserter(compact),
                     [&](char first, char second) { return first == ' ' && second == ' ' && !names_a_file; });
  }
  return compact;
}

}  // namespace

Disassembler::Disassembler(std::vector<std::byte> image, std::vector<CubinFunction> functions)
    : image_(std::move(image)), functions_(std::move(functions)), seen_(functions_.size()) {}

void Disassembler::prepare(const std::vector<std::size_t>& wanted) {
  const std::lock_guard lock(mutex_);
  fetch(wanted);
}

std::string Disassembler::take(std::size_t function) {
  const std::lock_guard lock(mutex_);
  fetch({function});
  return std::move(ready_.extract(function).mapped());
}

Disassembler::Batch Disassembler::find_cached(const Batch& wanted) {
  Batch missing;
  for (const std::size_t function : wanted) {
    if (ready_.contains(function)) continue;
    seen_[function] = true;
    if (std::optional<std::string> text = cache_find(key_prefix_ + functions_[function].name))
      ready_[function] = std::move(*text);
    else
      missing.push_back(function);
  }
  return missing;
}

void Disassembler::fetch(const std::vector<std::size_t>& wanted) {
  if (key_prefix_.empty()) key_prefix_ = CudaTool("nvdisasm").identity() + content_hash(as_text(image_));
  if (find_cached(wanted).empty()) return;
  const CacheLock lock(key_prefix_);
  Batch missing = find_cached(wanted);
  if (missing.empty()) return;

  const TemporaryFolder scratch;
  write_file(scratch / "code.cubin", as_text(image_));
  const std::vector<Batch> work = batches(std::move(missing));
  std::vector<std::vector<std::string>> texts(work.size());
  run_jobs(work.size(), [&](std::size_t job) { texts[job] = disassemble(scratch / "code.cubin", work[job]); });
  for (std::size_t job = 0; job < work.size(); ++job) {
    for (std::size_t index = 0; index < work[job].size(); ++index) {
      ready_[work[job][index]] = std::move(texts[job][index]);
      seen_[work[job][index]] = true;
    }
  }
}

std::vector<Disassembler::Batch> Disassembler::batches(Batch missing) const {
  std::uint64_t total = 0;
  for (const std::size_t function : missing) total += functions_[function].bytes;
  // Neighbours are often wanted next, and up to the cost of a start they are worth taking along.
  const std::size_t last = missing.back();
  for (std::size_t step = 1; step < functions_.size(); ++step) {
    const std::size_t neighbour = (last + step) % functions_.size();
    if (seen_[neighbour] || total + functions_[neighbour].bytes > kStartCostBytes) continue;
    total += functions_[neighbour].bytes;
    missing.push_back(neighbour);
  }

  const std::uint64_t share = std::clamp(total / core_count(), kStartCostBytes, kMaxBatchBytes);
  std::vector<Batch> work;
  std::uint64_t filled = share;
  for (const std::size_t function : missing) {
    if (filled >= share) work.emplace_back(), filled = 0;
    work.back().push_back(function);
    filled += functions_[function].bytes;
  }
  return work;
}

std::vector<std::string> Disassembler::disassemble(const std::string& cubin_path, const Batch& batch) const {
  std::string symbols, listing;
  for (const std::size_t function : batch)
    symbols += (symbols.empty() ? "" : ",") + std::to_string(functions_[function].symbol);
  try {
    listing = CudaTool("nvdisasm").run({"-c", "-gi", "-hex", "-fun", symbols, cubin_path});
  } catch (const Error& failure) {
    throw bad_input(
        "{}\nEither the cubin is damaged, or this nvdisasm does not know its architecture or is older than "
        "its compiler. LANEWISE_NVDISASM can name another.",
        failure.what());
  }
  // The lines before the first section state the architecture.
  const std::string heading = listing.substr(0, listing.find("\n//-"));
  const auto printed = texts_by_function(listing);
  std::vector<std::string> texts;
  for (const std::size_t function : batch) {
    const std::string& name = functions_[function].name;
    if (!printed.contains(name)) throw bad_input("nvdisasm printed no code for {}; it may be too old", name);
    texts.push_back(heading + without_padding(printed.at(name)));
    cache_store(key_prefix_ + name, texts.back());
  }
  return texts;
}

}  // namespace lanewise::load
