#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "load/cubin.hpp"

namespace lanewise::load {

// Gets nvdisasm's text for the functions of one cubin, through the cache. Thread-safe.
class Disassembler {
 public:
  Disassembler(std::vector<std::byte> image, std::vector<CubinFunction> functions);

  const std::vector<CubinFunction>& functions() const { return functions_; }

  // `wanted` are indices into functions().
  void prepare(const std::vector<std::size_t>& wanted);
  // Hands the text over: asking again reads the cache.
  std::string take(std::size_t function);

 private:
  using Batch = std::vector<std::size_t>;

  Batch find_cached(const Batch& wanted);  // gives the rest
  void fetch(const std::vector<std::size_t>& wanted);
  std::vector<Batch> batches(Batch missing) const;
  std::vector<std::string> disassemble(const std::string& cubin_path, const Batch& batch) const;

  const std::vector<std::byte> image_;
  const std::vector<CubinFunction> functions_;
  std::mutex mutex_;
  std::string key_prefix_;
  std::map<std::size_t, std::string> ready_;
  std::vector<bool> seen_;  // found in the cache or disassembled, at some time
};

}  // namespace lanewise::load
