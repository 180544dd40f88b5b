#pragma once

#include <string>

#include "isa/sass/instruction.hpp"
#include "results/listing.hpp"

namespace lanewise::results {

// The innermost line that is the user's own, passing over the headers of the toolkit and the system.
SourceLine own_line(const sass::InlineStack& stack);

// Gathers any vendor's instructions, and reads each source file that they name.
class ListingBuilder {
 public:
  ListingBuilder(const std::string& name, std::string arch);
  void add(std::uint32_t offset, std::string text, const SourceLine& where);
  Shared<Listing> finish() { return std::make_shared<const Listing>(std::move(listing_)); }

 private:
  Listing listing_;
};

Shared<Listing> make_listing(const std::string& name, const sass::Code& code);

}  // namespace lanewise::results
