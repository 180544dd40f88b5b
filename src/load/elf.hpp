#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.hpp"

struct Elf;

namespace lanewise::load {

// The `bytes` at `offset`. Throws where the data ends first.
std::span<const std::byte> slice(std::span<const std::byte> data, std::uint64_t offset, std::uint64_t bytes);

template <class Value>
Value read_at(std::span<const std::byte> data, std::uint64_t offset) {
  Value value;
  std::memcpy(&value, slice(data, offset, sizeof value).data(), sizeof value);
  return value;
}

struct ElfSection {
  std::string_view name;
  std::uint32_t type = 0;
  std::uint32_t info = 0;
  std::uint64_t flags = 0;
  std::uint64_t size = 0;
  std::span<const std::byte> contents;  // empty where the file holds none
};

struct ElfSymbol {
  std::string_view name;
  std::uint64_t value = 0;
  std::uint64_t size = 0;
  std::uint32_t section = 0;  // 0 where it has none
  std::uint8_t type = 0;      // STT_FUNC
  std::uint8_t other = 0;
};

struct ElfRelocation {
  std::uint64_t offset = 0;
  std::uint32_t symbol = 0;
  std::uint32_t type = 0;
  std::int64_t addend = 0;
};

// A view of an ELF file in memory, which must outlive it. Throws where the file is cut short or damaged.
class ElfFile {
 public:
  explicit ElfFile(std::span<const std::byte> file);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  const ElfSection* section(std::string_view name) const;
  std::string_view text_of(std::string_view section_name) const;  // empty where there is none
  // Those of the first table of this type: SHT_SYMTAB or SHT_DYNSYM.
  std::vector<ElfSymbol> symbols(std::uint32_t table_type) const;
  // The entries of an SHT_REL or SHT_RELA section.
  std::vector<ElfRelocation> relocations(std::size_t section_index) const;

  std::uint16_t type = 0, machine = 0;
  std::uint32_t flags = 0;
  std::uint8_t abi_version = 0;
  std::vector<ElfSection> sections;

 private:
  Elf* elf_;
};

bool is_elf(std::span<const std::byte> file);
bool is_archive(std::span<const std::byte> file);
std::vector<std::span<const std::byte>> archive_members(std::span<const std::byte> file);

}  // namespace lanewise::load
