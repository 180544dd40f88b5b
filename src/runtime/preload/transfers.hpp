#pragma once

#include "runtime/preload/work.hpp"

// Large copies and fills are bound by page faults, so they use every core.
namespace lanewise::runtime {

void copy_memory(const Copy& copy);

// With `may_drop_pages`, the memory is anonymous, and zeros can be had by handing it back to the system.
void fill_memory(const Fill& fill, bool may_drop_pages);

}  // namespace lanewise::runtime
