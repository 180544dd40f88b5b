#include "cli/progress_line.hpp"

#include <unistd.h>

#include <cmath>
#include <utility>

#include "base/file.hpp"
#include "base/kernel_name.hpp"
#include "base/wording.hpp"
#include "cli/command.hpp"

namespace lanewise::cli {
namespace {

std::string span_text(double seconds) {
  if (seconds < 90) return fmt::format("{} s", std::ceil(seconds));
  return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string progress_text(const runtime::Progress& progress) {
  std::string text = fmt::format("{} done", counted(progress.launches, "launch"));
  if (progress.kernel.empty()) return text;
  text += fmt::format("; {:.24} is at {:.0f}%", function_name(progress.kernel), 100 * progress.share_done);
  return progress.seconds_left > 0 ? fmt::format("{}, about {} left", text, span_text(progress.seconds_left)) : text;
}

}  // namespace

void ProgressLine::show(const runtime::Progress& progress) {
  if (progress.seconds < next_seconds_) return;
  // While only host code runs, which may be asking the user something, there is nothing to say.
  if (progress.kernel.empty() && std::exchange(launches_shown_, progress.launches) == progress.launches) return erase();
  drawn_ = isatty(STDERR_FILENO) != 0;
  next_seconds_ = progress.seconds + (drawn_ ? 0.25 : std::max(5.0, progress.seconds / 4));
  if (drawn_)
    write_all(STDERR_FILENO, "\r\x1b[K" + progress_text(progress) + '\r');
  else
    tell_user(progress_text(progress));
}

void ProgressLine::erase() {
  if (std::exchange(drawn_, false)) write_all(STDERR_FILENO, "\x1b[K");
}

}  // namespace lanewise::cli
