#include <charconv>

#include "base/error.hpp"
#include "base/file.hpp"
#include "load/cache.hpp"
#include "load/compile.hpp"
#include "load/tools.hpp"

namespace lanewise::load {
namespace {

// What follows `directive` on the first line that starts with it.
std::optional<std::string_view> directive_value(std::string_view text, std::string_view directive) {
  for (std::size_t at = 0; (at = text.find(directive, at)) != std::string_view::npos; at += directive.size()) {
    const std::size_t before = text.substr(0, at).find_last_not_of(" \t");
    const std::size_t value = text.find_first_not_of(" \t", at + directive.size());
    if (value != std::string_view::npos && (before == std::string_view::npos || text[before] == '\n'))
      return text.substr(value, text.find_first_of(", \t\r\n", value) - value);
  }
  return std::nullopt;
}

}  // namespace

std::optional<PtxTarget> ptx_target(std::string_view text) {
  // nvdisasm's listings have a .target too, but no .version.
  const std::optional<std::string_view> name = directive_value(text, ".target");
  if (!name || !name->starts_with("sm_") || !directive_value(text, ".version")) return std::nullopt;
  PtxTarget target;
  target.suffix.assign(std::from_chars(name->begin() + 3, name->end(), target.sm_version).ptr, name->end());
  return target;
}

std::vector<std::byte> assemble_ptx(std::string_view ptx, int sm_version, const std::vector<std::string>& flags) {
  const std::optional<PtxTarget> target = ptx_target(ptx);
  if (!target) throw bad_input("the text is not PTX: it needs a .version and a .target line");
  std::vector<std::string> arguments = flags;
  arguments.push_back(fmt::format("-arch=sm_{}{}", sm_version, target->suffix));
  if (directive_value(ptx, ".loc") && ptx.find(", debug") == std::string_view::npos)
    arguments.emplace_back("-lineinfo");

  const CudaTool ptxas("ptxas");
  std::string key = ptxas.identity() + content_hash(ptx);
  for (const std::string& argument : arguments) key += '\0' + argument;
  const CacheLock lock(key);
  if (const std::optional<std::string> cubin = cache_find(key)) return to_bytes(*cubin);

  const TemporaryFolder scratch;
  write_file(scratch / "input.ptx", ptx);
  arguments.insert(arguments.end(), {scratch / "input.ptx", "-o", scratch / "output.cubin"});
  ptxas.run(arguments);
  const std::string cubin = read_file(scratch / "output.cubin");
  cache_store(key, cubin);
  return to_bytes(cubin);
}

}  // namespace lanewise::load
