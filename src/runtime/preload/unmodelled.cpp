// Every entry point in CUDA's headers gets a body that stops the run by name. Those in api/ take their place.
#include "runtime/preload/reporting.hpp"

#define LANEWISE_ENTRY_POINT(name)                   \
  [[gnu::weak]] void unmodelled_##name() asm(#name); \
  void unmodelled_##name() { lanewise::runtime::stop_unmodelled(#name); }
#include "entry_points.inc"
