#include "runtime/preload/code.hpp"

namespace lanewise::runtime {

Function& CodeRegistry::add_function(Unit& unit, const std::string& name) {
  Function& function = unit.functions.try_emplace(name, Function{&unit, name}).first->second;
  functions.emplace(&function, &function);
  return function;
}

void CodeRegistry::remove(void* unit_handle) {
  const Unit* unit = &units[unit_handle];
  std::erase_if(functions, [&](const auto& entry) { return entry.second->unit == unit; });
  std::erase_if(symbols, [&](const auto& entry) { return entry.second.unit == unit; });
  units.remove(unit_handle);
}

}  // namespace lanewise::runtime
