#pragma once

#include <string>

#include "base/error.hpp"
#include "runtime/journal.hpp"

namespace lanewise::runtime {

const JournalWriter& journal();

// Adds a sentence to the report.
void note(const std::string& sentence);

// Ends the program, which cannot go on faithfully. The command reports what had finished.
[[noreturn]] void stop(const Error& reason);

// Stops for a call that is not modelled or, where it came from a closed library, for that library.
[[noreturn]] void stop_unmodelled(const std::string& call);

}  // namespace lanewise::runtime
