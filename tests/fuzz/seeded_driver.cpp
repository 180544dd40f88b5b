// Stands in for libFuzzer: `fuzz_NAME RUNS SEED...` tries the same mutations of the seeds every time.
#include <cstdint>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "base/file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace {

void mutate(std::string& input, const std::string& donor, std::mt19937_64& random) {
  const auto below = [&random](std::size_t limit) { return limit == 0 ? 0 : random() % limit; };
  const std::size_t at = below(input.size()), length = 1 + below(below(2) == 0 ? 4 : 200), from = below(donor.size());
  switch (below(5)) {
    case 0: input.erase(at, length); break;
    case 1: input.insert(at, donor, from, length); break;
    case 2: input.replace(at, length, donor, from, length); break;
    case 3: input.replace(at, 1, 1, static_cast<char>(random())); break;
    default: input.resize(input.size() - below(input.size() / 8));
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3) return std::fputs("usage: fuzz_NAME RUNS SEED...\n", stderr), 2;
  std::vector<std::string> seeds;
  for (int at = 2; at < count; ++at) seeds.push_back(lanewise::read_file(arguments[at]));
  std::mt19937_64 random;
  for (int run = std::stoi(arguments[1]); run > 0; --run) {
    std::string input = seeds[run % seeds.size()];
    for (std::uint64_t changes = 1 + random() % 8; changes > 0; --changes)
      mutate(input, seeds[random() % seeds.size()], random);
    const std::vector<std::uint8_t> exact(input.begin(), input.end());  // so that a sanitizer sees any overrun
    LLVMFuzzerTestOneInput(exact.data(), exact.size());
  }
}
