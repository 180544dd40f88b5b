#include <elf.h>

#include <algorithm>
#include <array>

#include "base/file.hpp"
#include "base/scan.hpp"
#include "load/amd.hpp"
#include "load/binary.hpp"
#include "load/elf.hpp"

namespace lanewise::load {
namespace {

using FileBytes = std::span<const std::byte>;

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kPackedBundleMagic = "CCOB";

bool is_bundle(FileBytes data) {
  return as_text(data).starts_with(kBundleMagic) || as_text(data).starts_with(kPackedBundleMagic);
}

// Returns the bytes that the bundle takes up.
std::uint64_t read_plain_bundle(FileBytes bundle, std::vector<CodeObject>& objects) {
  const auto entries = read_at<std::uint64_t>(bundle, kBundleMagic.size());
  std::uint64_t at = kBundleMagic.size() + sizeof entries, end = at;
  for (std::uint64_t entry = 0; entry < entries; ++entry) {
    const auto [offset, bytes, name_bytes] = read_at<std::array<std::uint64_t, 3>>(bundle, at);
    std::string_view target = as_text(slice(bundle, at + 24, name_bytes));
    const FileBytes image = slice(bundle, offset, bytes);
    at += 24 + name_bytes;
    end = std::max({end, at, offset + bytes});
    if (!scan::skip_past(target, "-gfx")) continue;
    if (!is_elf(image)) throw unsupported("the bundle holds bitcode, not machine code; analyze the linked program");
    objects.push_back({"gfx" + std::string(scan::take_until(target, ':')), {image.begin(), image.end()}});
  }
  return end;
}

std::uint64_t read_packed_bundle(FileBytes bundle, std::vector<CodeObject>& objects) {
  constexpr std::uint16_t kZstd = 1;
  const auto [version, method] = read_at<std::array<std::uint16_t, 2>>(bundle, kPackedBundleMagic.size());
  if ((version != 2 && version != 3) || method != kZstd)
    throw unsupported(
        "this offload bundle is compressed in a way that lanewise does not read (version {}, method {}); "
        "unpack it with clang-offload-bundler --unbundle",
        version, method);
  const auto size_field = [&, wide = version == 3](std::uint64_t index) -> std::uint64_t {
    return wide ? read_at<std::uint64_t>(bundle, 8 + 8 * index) : read_at<std::uint32_t>(bundle, 8 + 4 * index);
  };
  const std::uint64_t header_bytes = version == 3 ? 32 : 24;
  const Image packed{.packing = Image::Packing::kZstd,
                     .stored = slice(bundle, header_bytes, size_field(0) - header_bytes),
                     .unpacked_bytes = size_field(1)};
  read_plain_bundle(packed.unpack(), objects);
  return size_field(0);
}

// The linker joins the bundles of all translation units, with zeros between them.
void read_bundles(FileBytes data, std::vector<CodeObject>& objects) {
  while (is_bundle(data)) {
    const bool packed = as_text(data).starts_with(kPackedBundleMagic);
    data = data.subspan(packed ? read_packed_bundle(data, objects) : read_plain_bundle(data, objects));
    data = data.subspan(std::min(as_text(data).find_first_not_of('\0'), data.size()));
  }
}

void collect_code_objects(FileBytes file, std::vector<CodeObject>& objects) {
  read_bundles(file, objects);
  if (!is_elf(file)) return;
  if (read_at<std::uint16_t>(file, offsetof(Elf64_Ehdr, e_machine)) == EM_AMDGPU) {
    if (std::to_integer<int>(file[EI_CLASS]) == ELFCLASS32)
      throw unsupported("LLVM has no disassembler for the R600 family; analyze the output of clang -S");
    objects.push_back({"", {file.begin(), file.end()}});
    return;
  }
  const ElfFile host(file);
  if (const ElfSection* section = host.section(".hip_fatbin")) read_bundles(section->contents, objects);
}

}  // namespace

std::vector<CodeObject> find_code_objects(FileBytes file) {
  std::vector<CodeObject> objects;
  for (const FileBytes member : is_archive(file) ? archive_members(file) : std::vector{file})
    collect_code_objects(member, objects);
  return objects;
}

}  // namespace lanewise::load
