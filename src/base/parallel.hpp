#pragma once

#include <cstddef>
#include <functional>

namespace lanewise {

// The cores that this process may use.
unsigned core_count();

// Calls `job` with each index below `count`, on a thread for each core. For a few long jobs, such as running tools.
// Throws what the first of them to fail, by index, threw.
void run_jobs(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace lanewise
