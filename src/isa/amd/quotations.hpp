#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lanewise::amd {

// An instruction as a scanner met it.
struct Sighting {
  std::string text;
  std::optional<std::uint64_t> position;  // its address or number, where the text gives one
  bool after_prose = false;
  bool after_heading = false;
  bool ends_program = false;
  bool in_sentence = false;  // plain words follow it, with no comment mark
};

// Says of each instruction whether it is only the discussion quoting the listing.
std::vector<bool> find_quotations(std::span<const Sighting> sightings);

}  // namespace lanewise::amd
