#include "exec/control/device_printf.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>

namespace lanewise::exec {
namespace {

constexpr std::size_t kLongestString = 1 << 20;

template <class T>
std::string formatted(const std::string& conversion, T value) {
  const int length = std::snprintf(nullptr, 0, conversion.c_str(), value);
  std::string text(std::clamp<std::size_t>(std::max(length, 0), 0, kLongestString), '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

}  // namespace

std::string read_string(const ByteReader& read, std::uint64_t address) {
  if (address == 0) return "(null)";
  std::string text;
  for (std::uint8_t byte = 0; text.size() < kLongestString && (byte = read(address++)) != 0;)
    text += static_cast<char>(byte);
  return text;
}

Printed device_printf(const ByteReader& read, std::uint64_t format_address, std::uint64_t arguments) {
  Printed printed;
  const auto next = [&](std::uint32_t bytes) {
    arguments = (arguments + bytes - 1) / bytes * bytes;
    std::uint64_t value = 0;
    for (std::uint32_t at = 0; at < bytes; ++at) value |= std::uint64_t{read(arguments++)} << 8 * at;
    ++printed.arguments;
    return value;
  };

  const std::string format = read_string(read, format_address);
  for (std::size_t at = 0; at < format.size(); ++at) {
    const std::size_t sizes =
        format[at] == '%' ? format.find_first_not_of("-+ #0123456789.*", at + 1) : std::string::npos;
    const std::size_t end = format.find_first_not_of("hlzjt", sizes);
    if (end == std::string::npos) {
      printed.text += format[at];
      continue;
    }
    std::string conversion;
    for (; at < sizes; ++at)
      conversion += format[at] == '*' ? std::to_string(static_cast<int>(next(4))) : std::string(1, format[at]);
    const std::string size = format.substr(sizes, end - sizes);
    const char type = format[at = end];
    const auto is_one_of = [type](std::string_view types) { return types.find(type) != std::string_view::npos; };
    if (type == '%')
      printed.text += '%';
    else if (is_one_of("diouxX") && !size.empty() && size[0] != 'h')
      printed.text += formatted(conversion + "ll" + type, static_cast<long long>(next(8)));
    else if (is_one_of("diouxXc"))
      printed.text +=
          formatted(conversion.append(type == 'c' ? "" : size.substr(0, 2)) + type, static_cast<int>(next(4)));
    else if (is_one_of("fFeEgGaA"))
      printed.text += formatted(conversion + type, std::bit_cast<double>(next(8)));
    else if (type == 's')
      printed.text += formatted(conversion + type, read_string(read, next(8)).c_str());
    else if (type == 'p')
      printed.text += formatted(conversion + type, reinterpret_cast<void*>(next(8)));
    else
      printed.text.append(conversion).append(size) += type;
  }
  return printed;
}

}  // namespace lanewise::exec
