#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/dim3.hpp"

// Figures as people read them.
namespace lanewise {

std::string rounded_text(double value);                           // three digits: 0.25, 12.5, 1250
std::string count_text(double count);                             // 950, 12,500, 4.32 M
std::string bytes_text(double bytes);                             // 512 B, 25.5 MB
std::string duration_text(double nanoseconds);                    // 850 ns, 106 us
std::string percent_text(double share);                           // 0.25 is 25%, 0.025 is 2.5%
std::string shape_text(Dim3 extent);                              // 256, 32x8
std::string position_text(Dim3 position);                         // (3, 0, 0)
std::string counted(std::uint64_t count, std::string_view noun);  // 1 load, 2 loads, 2 launches
std::string listed(const std::vector<std::string>& items);        // a, b and c
std::string joined(const std::vector<std::string>& items, std::string_view separator);
std::string_view base_name(std::string_view path);

}  // namespace lanewise
