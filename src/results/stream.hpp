#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "results/launch.hpp"

// Carries launches between two processes of one build. Whatever an earlier message held (a listing, a source file, a
// whole launch) is only referred to, and the receiver shares its one copy.
namespace lanewise::results {

class LaunchEncoder {
 public:
  LaunchEncoder();
  ~LaunchEncoder();

  // One message. The caller frames it.
  std::string encode(const Launch& launch);

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Takes the messages of any number of encoders, those of each in order.
class LaunchDecoder {
 public:
  LaunchDecoder();
  ~LaunchDecoder();

  Shared<Launch> decode(std::string_view message);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace lanewise::results
