#include "load/binary.hpp"

#include <elf.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <sstream>
#include <tuple>

#include "base/file.hpp"
#include "load/compile.hpp"
#include "load/cubin.hpp"
#include "load/elf.hpp"

namespace lanewise::load {
namespace {

struct FatHeader {
  static constexpr std::uint32_t kMagic = 0xba55ed50;

  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  std::uint64_t entries_bytes;
};

struct FatEntry {
  static constexpr std::uint16_t kPtx = 1, kCubin = 2;
  static constexpr std::uint64_t kLz4 = 0x2000, kZstd = 0x8000, kArchitectureSpecific = 0x100000;

  std::uint16_t kind, version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;
  std::uint32_t packed_bytes;
  std::uint32_t options_offset;  // of the offset and length of the PTX assembler's flags
  std::uint32_t code_version, sm_version, name_offset, name_bytes;
  std::uint64_t flags, reserved, unpacked_bytes;
};

// What a host object hands to __cudaRegisterFatBinary.
struct FatWrapper {
  static constexpr std::uint32_t kMagic = 0x466243b1;

  std::uint32_t magic, version;
  const void* fat_binary;
};

bool is_fat_binary(std::span<const std::byte> data) {
  return data.size() >= sizeof(std::uint32_t) && read_at<std::uint32_t>(data, 0) == FatHeader::kMagic;
}

Image image_of(const FatEntry& entry, std::span<const std::byte> header, std::span<const std::byte> payload) {
  Image image{.kind = entry.kind == FatEntry::kPtx ? Image::Kind::kPtx : Image::Kind::kCubin,
              .sm_version = static_cast<int>(entry.sm_version),
              .architecture_specific = (entry.flags & FatEntry::kArchitectureSpecific) != 0,
              .stored = payload};
  if ((entry.flags & (FatEntry::kLz4 | FatEntry::kZstd)) != 0) {
    image.packing = (entry.flags & FatEntry::kZstd) != 0 ? Image::Packing::kZstd : Image::Packing::kLz4;
    image.stored = slice(payload, 0, entry.packed_bytes);
    image.unpacked_bytes = entry.unpacked_bytes;
  }
  if (image.kind == Image::Kind::kPtx && entry.options_offset != 0)
    image.assembler_flags = as_text(slice(header, read_at<std::uint32_t>(header, entry.options_offset),
                                          read_at<std::uint32_t>(header, entry.options_offset + 4)));
  return image;
}

// Reads one fat binary off the front of `data`.
FatBinary take_fat_binary(std::span<const std::byte>& data) {
  const auto header = read_at<FatHeader>(data, 0);
  if (header.header_bytes < sizeof header) throw bad_input("the fat binary's header is damaged");
  std::span<const std::byte> entries = slice(data, header.header_bytes, header.entries_bytes);
  data = data.subspan(header.header_bytes + entries.size());
  FatBinary binary;
  while (!entries.empty()) {
    const auto entry = read_at<FatEntry>(entries, 0);
    if (entry.header_bytes < sizeof entry) throw bad_input("an entry of the fat binary is damaged");
    const std::span<const std::byte> payload = slice(entries, entry.header_bytes, entry.payload_bytes);
    if (entry.kind == FatEntry::kPtx || entry.kind == FatEntry::kCubin)
      binary.images.push_back(image_of(entry, entries.first(entry.header_bytes), payload));
    entries = entries.subspan(entry.header_bytes + payload.size());
  }
  return binary;
}

// The linker joins those of several objects, with zeros between them.
std::vector<FatBinary> fat_binaries(std::span<const std::byte> data) {
  std::vector<FatBinary> binaries;
  while (!data.empty()) {
    if (!is_fat_binary(data)) throw bad_input("the fat binary is damaged, or in a format from before CUDA 5");
    if (FatBinary binary = take_fat_binary(data); !binary.images.empty()) binaries.push_back(std::move(binary));
    while (!data.empty() && data.front() == std::byte{0}) data = data.subspan(1);
  }
  return binaries;
}

std::vector<FatBinary> device_code_in_elf(std::span<const std::byte> file) {
  const ElfFile elf(file);
  if (elf.machine == EM_CUDA) return {{{Image{.sm_version = cubin_sm_version(elf), .stored = file}}}};
  // A program of separately compiled parts holds them both linked and not; an object holds only the latter.
  for (const char* name : {".nv_fatbin", "__nv_relfatbin"})
    if (const ElfSection* section = elf.section(name)) return fat_binaries(section->contents);
  return {};
}

std::vector<FatBinary> device_code_in_ptx(std::span<const std::byte> file) {
  const std::optional<PtxTarget> target = ptx_target(as_text(file));
  if (!target) return {};
  return {{{Image{Image::Kind::kPtx, target->sm_version, target->suffix == "a", Image::Packing::kPlain, file}}}};
}

std::size_t length_in_memory(const char* start) {
  if (std::strncmp(start, ELFMAG, SELFMAG) == 0) {
    const auto elf = read_at<Elf64_Ehdr>(std::as_bytes(std::span(start, sizeof(Elf64_Ehdr))), 0);
    return std::max(elf.e_shoff + elf.e_shnum * elf.e_shentsize, elf.e_phoff + elf.e_phnum * elf.e_phentsize);
  }
  if (!is_fat_binary(std::as_bytes(std::span(start, strnlen(start, sizeof FatHeader::kMagic)))))
    return std::strlen(start);
  const auto header = read_at<FatHeader>(std::as_bytes(std::span(start, sizeof(FatHeader))), 0);
  return header.header_bytes + header.entries_bytes;
}

}  // namespace

std::vector<std::byte> Image::unpack() const {
  constexpr std::uint64_t kMaxUnpackedBytes = std::uint64_t{1} << 30;
  if (packing == Packing::kPlain) return {stored.begin(), stored.end()};
  if (unpacked_bytes > kMaxUnpackedBytes) throw bad_input("the {} code is past the limit of 1 GiB", architecture());
  std::vector<std::byte> unpacked(unpacked_bytes);
  const std::size_t length =
      packing == Packing::kZstd
          ? ZSTD_decompress(unpacked.data(), unpacked.size(), stored.data(), stored.size())
          : LZ4_decompress_safe(as_text(stored).data(), reinterpret_cast<char*>(unpacked.data()),
                                static_cast<int>(stored.size()), static_cast<int>(unpacked.size()));
  if (length > unpacked.size()) throw bad_input("the compressed {} code is damaged", architecture());
  unpacked.resize(length);
  return unpacked;
}

bool Image::runs_on(int card_sm_version) const {
  if (architecture_specific) return sm_version == card_sm_version;
  return sm_version <= card_sm_version && (kind == Kind::kPtx || sm_version / 10 == card_sm_version / 10);
}

std::string Image::architecture() const {
  return fmt::format("{}_{}{}", kind == Kind::kPtx ? "compute" : "sm", sm_version, architecture_specific ? "a" : "");
}

const Image* FatBinary::image_for(int sm_version) const {
  const auto rank = [](const Image& image) {
    return std::tuple(image.kind == Image::Kind::kCubin, image.sm_version, image.architecture_specific);
  };
  const Image* best = nullptr;
  for (const Image& image : images)
    if (image.runs_on(sm_version) && (best == nullptr || rank(image) > rank(*best))) best = &image;
  return best;
}

const Image& FatBinary::required_image(int sm_version, const std::string& gpu_name) const {
  if (const Image* image = image_for(sm_version)) return *image;
  throw unsupported(
      "the code has no SASS for the {0} (sm_{1}) and no PTX that compiles for it, only {2}. Rebuild it with "
      "-arch=sm_{1}, or choose a card that it runs on with --gpu",
      gpu_name, sm_version, architectures());
}

std::string FatBinary::architectures() const {
  std::string list;
  for (const Image& image : images) list += (list.empty() ? "" : ", ") + image.architecture();
  return list;
}

bool is_binary(std::span<const std::byte> file) { return is_elf(file) || is_archive(file) || is_fat_binary(file); }

std::vector<FatBinary> find_device_code(std::span<const std::byte> file) {
  if (is_elf(file)) return device_code_in_elf(file);
  if (is_fat_binary(file)) return fat_binaries(file);
  if (!is_archive(file)) return device_code_in_ptx(file);
  std::vector<FatBinary> binaries;
  for (const std::span<const std::byte> member : archive_members(file))
    if (is_elf(member)) std::ranges::move(device_code_in_elf(member), std::back_inserter(binaries));
  return binaries;
}

FatBinary device_code_at(const void* start) {
  if (std::strncmp(static_cast<const char*>(start), reinterpret_cast<const char*>(&FatWrapper::kMagic), 4) == 0)
    start = static_cast<const FatWrapper*>(start)->fat_binary;
  const auto* text = static_cast<const char*>(start);
  std::vector<FatBinary> binaries = find_device_code(std::as_bytes(std::span(text, length_in_memory(text))));
  return binaries.empty() ? FatBinary{} : std::move(binaries.front());
}

std::vector<std::byte> cubin_of(const Image& image, int sm_version) {
  std::vector<std::byte> bytes = image.unpack();
  if (image.kind == Image::Kind::kCubin) return bytes;
  std::istringstream recorded(image.assembler_flags);
  const std::vector<std::string> flags(std::istream_iterator<std::string>(recorded), {});
  const std::string_view ptx = as_text(bytes);
  return assemble_ptx(ptx.substr(0, ptx.find('\0')), sm_version, flags);
}

std::shared_ptr<const Module> load_image(const Image& image, int sm_version) {
  return read_cubin(cubin_of(image, sm_version));
}

}  // namespace lanewise::load
