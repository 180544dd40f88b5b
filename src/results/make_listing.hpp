#pragma once

#include <string>

#include "isa/sass/instruction.hpp"
#include "results/listing.hpp"

namespace lanewise::results {

// Gathers any vendor's instructions, and reads each source file that they name.
class ListingBuilder {
 public:
  ListingBuilder(const std::string& name, std::string arch);
  void add(std::uint32_t offset, std::string text, const SourceLine& where, std::optional<std::uint32_t> target = {});
  Shared<Listing> finish() { return std::make_shared<const Listing>(std::move(listing_)); }

 private:
  Listing listing_;
};

Shared<Listing> make_listing(const std::string& name, const sass::Code& code);

}  // namespace lanewise::results
