#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace lanewise::sass {

// A quantity that a value is made of.
struct Atom {
  enum class Kind : std::uint8_t {
    kConstant,      // the word at offset `index` of constant bank `detail`
    kGlobalThread,  // blockIdx * blockDim + threadIdx, on axis `index`
    kBlock,         // blockIdx, on axis `index`
    kThread,
    kLane,
    kTrip,    // how many trips the loop numbered `index` has made
    kResult,  // whatever instruction `index` wrote to register `detail`
    kMerge,   // whichever of several values register `detail` holds
  };
  Kind kind = Kind::kResult;
  std::uint32_t index = 0, detail = 0;
  auto operator<=>(const Atom&) const = default;
};

// A sum of products of atoms. Like the registers that it describes, it wraps round.
class Polynomial {
 public:
  using Product = std::vector<Atom>;  // sorted; empty for the constant term

  Polynomial(std::int64_t constant = 0) { add({}, constant); }
  Polynomial(Atom atom) { add({atom}, 1); }

  const std::map<Product, std::int64_t>& terms() const { return terms_; }
  std::int64_t coefficient(const Product& product) const;
  std::optional<Atom> as_atom() const;
  bool has(const std::function<bool(Atom)>& test) const;
  bool has(Atom::Kind kind) const;

  void add(const Product& product, std::int64_t coefficient);
  Polynomial substituted(const std::function<Polynomial(Atom)>& replacement) const;

  friend Polynomial operator+(Polynomial sum, const Polynomial& other);
  friend Polynomial operator-(const Polynomial& left, const Polynomial& right) { return left + right * -1; }
  friend Polynomial operator*(const Polynomial& left, const Polynomial& right);
  bool operator==(const Polynomial&) const = default;

 private:
  std::map<Product, std::int64_t> terms_;
};

}  // namespace lanewise::sass
