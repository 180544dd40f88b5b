#include "load/npy.hpp"

#include <cstring>

#include "base/error.hpp"
#include "base/scan.hpp"

namespace lanewise::load {
namespace {

using Text = std::string_view;

Text take_header(Text& file) {
  if (file.starts_with("PK")) throw bad_input("it is an .npz archive; save one array with numpy.save");
  if (!scan::take(file, "\x93NUMPY") || file.size() < 6) throw bad_input("it is not a .npy file");
  const std::size_t length_bytes = file[0] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, file.data() + 2, length_bytes);
  file.remove_prefix(2 + length_bytes);
  if (length > file.size()) throw bad_input("it ends inside its header");
  const Text header = file.substr(0, length);
  file.remove_prefix(length);
  return header;
}

Text value_of(Text header, Text key) {
  if (!scan::skip_past(header, key) || !scan::skip_past(header, ":")) throw bad_input("its header has no {}", key);
  return scan::trimmed(header);
}

std::uint64_t element_count(Text header) {
  Text shape = value_of(header, "shape");
  shape = scan::take_until(shape, ')');
  std::uint64_t count = 1;
  int long_axes = 0;
  while (scan::take_while(shape, [](char c) { return !scan::is_digit(c); }), !shape.empty()) {
    const std::optional<std::uint64_t> extent = scan::take_number(shape);
    if (!extent || __builtin_mul_overflow(count, *extent, &count)) throw bad_input("its shape is too large");
    long_axes += *extent > 1 ? 1 : 0;
  }
  if (long_axes > 1 && value_of(header, "fortran_order").starts_with("True"))
    throw bad_input("it is in Fortran order; save numpy.ascontiguousarray(a), or a.T for the bytes as they are");
  return count;
}

}  // namespace

NumpyArray read_npy(Text file) {
  const Text header = take_header(file);
  NumpyArray array{.elements = element_count(header), .data = std::as_bytes(std::span(file))};
  Text type = value_of(header, "descr");
  if (type.starts_with('[')) return array;  // records
  const char order = scan::peek(type, 1), code = scan::peek(type, 2);
  type.remove_prefix(std::min<std::size_t>(3, type.size()));
  const std::uint64_t bytes = scan::take_number(type).value_or(0);
  if (bytes == 0 || !scan::contains("iufbcV", {&code, 1})) throw bad_input("it does not hold numbers");
  if (order == '>' && bytes > 1) throw bad_input("it is big-endian; save a.astype(a.dtype.newbyteorder('<'))");
  if (array.elements > file.size() / bytes) throw bad_input("it holds fewer than its {} elements", array.elements);
  array.data = array.data.first(array.elements * bytes);
  using Kind = Scalar::Kind;
  const Kind kind = code == 'i'   ? Kind::kSigned
                    : code == 'u' ? Kind::kUnsigned
                    : code == 'b' ? Kind::kBool
                                  : Kind::kFloat;
  if (code != 'V') array.element = Scalar{kind, static_cast<std::uint32_t>(code == 'c' ? bytes / 2 : bytes)};
  return array;
}

}  // namespace lanewise::load
