#include "load/elf.hpp"

#include <ar.h>
#include <gelf.h>

#include <algorithm>
#include <memory>

#include "base/file.hpp"

namespace lanewise::load {
namespace {

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

Error cut_short() { return bad_input("the binary is cut short or damaged: a header points past its end"); }

template <class Pointer>
Pointer* checked(Pointer* result) {
  if (result == nullptr) throw bad_input("the binary is cut short or damaged: {}", elf_errmsg(-1));
  return result;
}

ElfHandle open_elf(std::span<const std::byte> file) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  return {checked(elf_memory(const_cast<char*>(as_text(file).data()), file.size())), elf_end};
}

}  // namespace

std::span<const std::byte> slice(std::span<const std::byte> data, std::uint64_t offset, std::uint64_t bytes) {
  if (offset > data.size() || bytes > data.size() - offset) throw cut_short();
  return data.subspan(offset, bytes);
}

ElfFile::ElfFile(std::span<const std::byte> file) {
  ElfHandle elf = open_elf(file);
  GElf_Ehdr header;
  checked(gelf_getehdr(elf.get(), &header));
  type = header.e_type;
  machine = header.e_machine;
  flags = header.e_flags;
  abi_version = header.e_ident[EI_ABIVERSION];

  // libelf shows a file that ends before its section table as one with no sections.
  slice(file, header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize);
  std::size_t count = 0, names = 0;
  if (elf_getshdrnum(elf.get(), &count) != 0 || elf_getshdrstrndx(elf.get(), &names) != 0) throw cut_short();
  sections.resize(count);
  for (std::size_t index = 1; index < count; ++index) {
    GElf_Shdr section;
    checked(gelf_getshdr(elf_getscn(elf.get(), index), &section));
    sections[index] = {checked(elf_strptr(elf.get(), names, section.sh_name)), section.sh_type, section.sh_info,
                       section.sh_flags, section.sh_size};
    // A relocatable cubin marks shared and zeroed memory with types of NVIDIA's own.
    const std::string_view name = sections[index].name;
    if (section.sh_type != SHT_NOBITS && !name.starts_with(".nv.shared") && name != ".nv.global" &&
        !name.starts_with(".nv.merc") && !name.starts_with(".nv_debug.shared"))
      sections[index].contents = slice(file, section.sh_offset, section.sh_size);
  }
  elf_ = elf.release();
}

ElfFile::~ElfFile() { elf_end(elf_); }

const ElfSection* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &ElfSection::name);
  return found != sections.end() ? &*found : nullptr;
}

std::string_view ElfFile::text_of(std::string_view section_name) const {
  const ElfSection* found = section(section_name);
  return found != nullptr ? as_text(found->contents) : "";
}

std::vector<ElfSymbol> ElfFile::symbols(std::uint32_t table_type) const {
  const auto data_of = [&](std::uint32_t wanted) -> std::pair<Elf_Scn*, Elf_Data*> {
    const auto found = std::ranges::find(sections, wanted, &ElfSection::type);
    if (found == sections.end()) return {};
    Elf_Scn* table = elf_getscn(elf_, found - sections.begin());
    return {table, checked(elf_getdata(table, nullptr))};
  };
  const auto [table, entries] = data_of(table_type);
  if (table == nullptr) return {};
  Elf_Data* wide_indices = table_type == SHT_SYMTAB ? data_of(SHT_SYMTAB_SHNDX).second : nullptr;
  GElf_Shdr header;
  checked(gelf_getshdr(table, &header));

  std::vector<ElfSymbol> symbols;
  GElf_Sym entry;
  Elf32_Word wide_index = 0;
  while (gelf_getsymshndx(entries, wide_indices, static_cast<int>(symbols.size()), &entry, &wide_index) != nullptr) {
    const std::uint32_t own = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : 0;
    const std::uint32_t section = entry.st_shndx == SHN_XINDEX ? wide_index : own;
    if (section >= sections.size()) throw cut_short();
    symbols.push_back({checked(elf_strptr(elf_, header.sh_link, entry.st_name)), entry.st_value, entry.st_size, section,
                       static_cast<std::uint8_t>(GELF_ST_TYPE(entry.st_info)), entry.st_other});
  }
  return symbols;
}

std::vector<ElfRelocation> ElfFile::relocations(std::size_t section_index) const {
  Elf_Data* entries = checked(elf_getdata(elf_getscn(elf_, section_index), nullptr));
  std::vector<ElfRelocation> found;
  const auto add = [&](const auto& entry, std::int64_t addend) {
    found.push_back({entry.r_offset, static_cast<std::uint32_t>(GELF_R_SYM(entry.r_info)),
                     static_cast<std::uint32_t>(GELF_R_TYPE(entry.r_info)), addend});
  };
  for (GElf_Rela entry; gelf_getrela(entries, static_cast<int>(found.size()), &entry) != nullptr;)
    add(entry, entry.r_addend);
  for (GElf_Rel entry; gelf_getrel(entries, static_cast<int>(found.size()), &entry) != nullptr;) add(entry, 0);
  return found;
}

bool is_elf(std::span<const std::byte> file) { return as_text(file).starts_with(ELFMAG); }

bool is_archive(std::span<const std::byte> file) { return as_text(file).starts_with(ARMAG); }

std::vector<std::span<const std::byte>> archive_members(std::span<const std::byte> file) {
  const ElfHandle archive = open_elf(file);
  std::vector<std::span<const std::byte>> members;
  for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL;) {
    const ElfHandle member(elf_begin(-1, next, archive.get()), elf_end);
    if (member == nullptr) break;
    members.push_back(slice(file, elf_getbase(member.get()), checked(elf_getarhdr(member.get()))->ar_size));
    next = elf_next(member.get());
  }
  return members;
}

}  // namespace lanewise::load
