#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "load/module.hpp"
#include "runtime/preload/handles.hpp"

namespace lanewise::session {
class LinkedModule;
}

namespace lanewise::runtime {

struct Unit;

// A kernel as the program knows it, with the attributes that the program has set.
struct Function {
  Unit* unit = nullptr;
  std::string name;
  const load::Kernel* kernel = nullptr;  // found on first use, like `selected`
  std::optional<bool> selected;          // by --kernel-name
  std::optional<std::uint32_t> dynamic_shared_limit;
  int preferred_carveout = -1;
  Dim3 cluster;
  bool large_clusters = false;
};

struct Symbol {
  Unit* unit = nullptr;
  std::string name;
};

// A fat binary that nvcc's start-up code registered, or a module that the program loaded. It is read on first use.
struct Unit {
  const void* image = nullptr;
  std::shared_ptr<const load::Module> module;
  int source_sm_version = 0;  // of the cubin or PTX that `module` came from
  session::LinkedModule* linked = nullptr;
  std::map<std::string, Function> functions;
  std::vector<std::pair<void**, std::string>> managed;  // the host's pointer to each managed variable
};

// The program's device code, and the host addresses that stand for its kernels and variables.
struct CodeRegistry {
  Handles<Unit, void*> units;
  std::unordered_map<const void*, Function*> functions;  // by host stub and by their own address
  std::unordered_map<const void*, Symbol> symbols;

  Function& add_function(Unit& unit, const std::string& name);
  void remove(void* unit_handle);
};

}  // namespace lanewise::runtime
