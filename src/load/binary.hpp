#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "load/module.hpp"

namespace lanewise::load {

// A cubin or a PTX text, as it lies in a file. It points into the file's bytes.
struct Image {
  enum class Kind : std::uint8_t { kCubin, kPtx };
  enum class Packing : std::uint8_t { kPlain, kLz4, kZstd };

  Kind kind = Kind::kCubin;
  int sm_version = 0;
  bool architecture_specific = false;  // sm_90a: for that architecture alone
  Packing packing = Packing::kPlain;
  std::span<const std::byte> stored;
  std::uint64_t unpacked_bytes = 0;
  std::string assembler_flags;  // that nvcc recorded for the PTX

  std::vector<std::byte> unpack() const;
  bool runs_on(int card_sm_version) const;
  std::string architecture() const;  // "sm_90a", "compute_75"
};

// The images that nvcc made of one translation unit, or of one linked program.
struct FatBinary {
  std::vector<Image> images;

  // What the driver would load: the newest cubin that runs there, or else the newest PTX. Null where none does.
  const Image* image_for(int sm_version) const;
  // The same, but throws what to do where none does.
  const Image& required_image(int sm_version, const std::string& gpu_name) const;
  std::string architectures() const;  // "sm_75, compute_75"
};

// Whether it starts as an ELF file, an archive or a fat binary does.
bool is_binary(std::span<const std::byte> file);

// The device code in an executable, shared library, object, archive, fat binary, cubin or PTX text, in file order.
// This reads headers alone. Throws where the file is damaged; empty where it holds no device code.
std::vector<FatBinary> find_device_code(std::span<const std::byte> file);

// The same for a fat binary, cubin or PTX text in memory, whose length only its own headers give.
FatBinary device_code_at(const void* start);

// Unpacks a cubin, or compiles PTX for `sm_version`.
std::vector<std::byte> cubin_of(const Image& image, int sm_version);

// Reads that cubin. No kernel is decoded yet.
std::shared_ptr<const Module> load_image(const Image& image, int sm_version);

}  // namespace lanewise::load
