#include <csignal>
#include <exception>
#include <new>

#include "cli/parser.hpp"

int main(int argc, char** argv) {
  using namespace lanewise;
  // Then a write past the limit on file size fails as it would on a full disk. A handler is not inherited.
  std::signal(SIGXFSZ, [](int /*signal*/) {});
  ExitStatus status = ExitStatus::kBadInput;
  try {
    cli::Command* command = cli::parse({argv + 1, argv + argc});
    status = command != nullptr ? command->run() : ExitStatus::kFine;
  } catch (const Error& error) {
    cli::tell_user(error.what());
    status = error.status();
  } catch (const std::bad_alloc&) {
    cli::tell_user("out of memory");
    status = ExitStatus::kFailed;
  } catch (const std::exception& error) {
    cli::tell_user(error.what());
  }
  return static_cast<int>(status);
}
