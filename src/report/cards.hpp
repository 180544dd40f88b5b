#pragma once

#include <string>
#include <string_view>

#include "results/cards.hpp"

// `format` is "text", "json" or "csv".
namespace lanewise::report {

// A row for each card.
std::string render_card_list(const results::Cards& cards, std::string_view format, bool colour);

// A row for each operation of each card.
std::string render_peaks(const results::Cards& cards, std::string_view format, bool colour);

}  // namespace lanewise::report
