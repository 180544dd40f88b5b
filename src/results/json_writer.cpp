#include "results/json_writer.hpp"

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "results/diff/comparison.hpp"
#include "results/json.hpp"

namespace lanewise::results {
namespace {

constexpr std::size_t kPieceBytes = 1 << 16;

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void JsonWriter::open(char bracket, bool one_line) {
  out_ += bracket;
  levels_.push_back({one_line || (!levels_.empty() && levels_.back().one_line), true});
}

void JsonWriter::close(char bracket) {
  const Level level = levels_.back();
  levels_.pop_back();
  if (!level.one_line && !level.empty) (out_ += '\n').append(levels_.size(), ' ');
  out_ += bracket;
}

void JsonWriter::next_element() {
  if (out_.size() >= kPieceBytes) {
    sink_(out_);
    out_.clear();
  }
  Level& level = levels_.back();
  if (!level.empty) out_ += level.one_line ? ", " : ",";
  if (!level.one_line) (out_ += '\n').append(levels_.size(), ' ');
  level.empty = false;
}

void JsonWriter::key(std::string_view name) {
  next_element();
  std::string& text = quoted_keys_[name];
  if (text.empty()) text = json_string(name) + ": ";
  out_ += text;
}

void JsonWriter::quoted(std::string_view text) { out_ += json_string(text); }

void JsonWriter::number(double value) {
  if (!std::isfinite(value)) {
    quoted(std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    return;
  }
  std::array<char, 32> digits{};
  const bool whole = std::abs(value) < 0x1p53 && value == std::trunc(value);
  const std::to_chars_result written = whole ? std::to_chars(digits.begin(), digits.end(), std::int64_t(value))
                                             : std::to_chars(digits.begin(), digits.end(), value);
  out_.append(digits.data(), written.ptr);
}

void JsonWriter::finish_document() {
  // Rows may add rows to tables whose names sort later: listings to sources.
  for (const auto& [name, table] : tables_) {
    key(name);
    open('[', false);
    for (const std::function<void()>& write_row : table.rows) {
      next_element();
      write_row();
    }
    close(']');
  }
  close('}');
  sink_(out_ += '\n');
}

void write_json(const Report& report, const JsonWriter::Sink& sink) { JsonWriter(sink).document(report); }
void write_json(const Comparison& comparison, const JsonWriter::Sink& sink) { JsonWriter(sink).document(comparison); }

}  // namespace lanewise::results
