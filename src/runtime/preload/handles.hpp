#pragma once

#include <memory>
#include <unordered_map>
#include <utility>

#include "runtime/preload/status.hpp"

namespace lanewise::runtime {

// Owns objects that the program knows by their addresses, and catches its use of one that is gone.
template <class Object, class Handle, cudaError_t kUnknown = cudaErrorInvalidResourceHandle>
class Handles {
 public:
  Handle add(Object object) {
    auto owned = std::make_unique<Object>(std::move(object));
    const auto handle = reinterpret_cast<Handle>(owned.get());
    objects_.emplace(handle, std::move(owned));
    return handle;
  }

  Object& operator[](Handle handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), kUnknown);
    return *found->second;
  }

  void remove(Handle handle) { require(objects_.erase(handle) != 0, kUnknown); }

  auto begin() const { return objects_.begin(); }
  auto end() const { return objects_.end(); }

 private:
  std::unordered_map<Handle, std::unique_ptr<Object>> objects_;
};

}  // namespace lanewise::runtime
