#include "isa/sass/polynomial.hpp"

#include <algorithm>
#include <iterator>

namespace lanewise::sass {

std::int64_t Polynomial::coefficient(const Product& product) const {
  const auto term = terms_.find(product);
  return term == terms_.end() ? 0 : term->second;
}

std::optional<Atom> Polynomial::as_atom() const {
  if (terms_.size() != 1 || terms_.begin()->first.size() != 1 || terms_.begin()->second != 1) return std::nullopt;
  return terms_.begin()->first.front();
}

bool Polynomial::has(const std::function<bool(Atom)>& test) const {
  return std::any_of(terms_.begin(), terms_.end(),
                     [&](const auto& term) { return std::any_of(term.first.begin(), term.first.end(), test); });
}

bool Polynomial::has(Atom::Kind kind) const {
  return has([kind](Atom atom) { return atom.kind == kind; });
}

void Polynomial::add(const Product& product, std::int64_t coefficient) {
  const auto sum = static_cast<std::int32_t>(this->coefficient(product) + static_cast<std::int32_t>(coefficient));
  if (sum == 0)
    terms_.erase(product);
  else
    terms_[product] = sum;
}

Polynomial Polynomial::substituted(const std::function<Polynomial(Atom)>& replacement) const {
  Polynomial sum;
  for (const auto& [product, coefficient] : terms_) {
    Polynomial term = coefficient;
    for (const Atom atom : product) term = term * replacement(atom);
    sum = std::move(sum) + term;
  }
  return sum;
}

Polynomial operator+(Polynomial sum, const Polynomial& other) {
  for (const auto& [product, coefficient] : other.terms_) sum.add(product, coefficient);
  return sum;
}

Polynomial operator*(const Polynomial& left, const Polynomial& right) {
  Polynomial sum;
  for (const auto& [first, factor] : left.terms_)
    for (const auto& [second, other_factor] : right.terms_) {
      Polynomial::Product product;
      std::merge(first.begin(), first.end(), second.begin(), second.end(), std::back_inserter(product));
      sum.add(product, factor * other_factor);
    }
  return sum;
}

}  // namespace lanewise::sass
