#include <gmock/gmock.h>

#include <cmath>

#include "base/error.hpp"
#include "base/file.hpp"
#include "report/write.hpp"
#include "results/json.hpp"
#include "results/samples.hpp"
#include "results/stream.hpp"

namespace lanewise::results {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

std::string json_of(const Report& report) { return report::render(report, {.format = report::Format::kJson}); }

Launch launch_with_everything() {
  Launch launch = sample_launch(1234.5);
  launch.cluster = Dim3{2, 1, 1};
  launch.metrics.set("ratio", INFINITY);
  launch.findings.push_back({"divergence", Severity::kNote, "a \"b\"\\\n.cu", -1, {1}, "ü", "</script>", 1.25});
  return launch;
}

TEST(Json, ReadsBackWhole) {
  const std::string text = json_of(report_of({launch_with_everything(), sample_launch()}));
  EXPECT_EQ(json_of(read_json(text, "saved.json")), text);
}

TEST(Json, StoresASharedListingOnce) {
  const Launch launch = sample_launch();
  const std::string text = json_of(report_of({launch, launch}));
  EXPECT_EQ(text.find("FMUL"), text.rfind("FMUL"));
  const Report read = read_json(text, "saved.json");
  EXPECT_EQ(read.launches[0]->listing, read.launches[1]->listing);
}

TEST(Json, PassesOverUnknownKeysAndDefaultsMissingOnes) {
  const Report read = read_json(R"({"format_version": 1, "later": [], "launches": [{"kernel": "k"}]})", "saved.json");
  EXPECT_EQ(read.launches.at(0)->grid, Dim3{});
}

TEST(Json, ReadsAReportOfTheFirstRelease) {
  const Report read = read_json(read_file("tests/results/version1.json"), "version1.json");
  const Launch& launch = *read.launches.at(0);
  EXPECT_EQ(launch.totals.global_sectors, 16);
  EXPECT_EQ(launch.findings.at(0).rule, "uncoalesced-access");
  EXPECT_THAT(launch.listing->source_text(launch.listing->line_of(0)), HasSubstr("__global__ void k"));
}

TEST(Json, NamesWhatItCannotRead) {
  EXPECT_THAT([] { read_json(R"({"format_version": 2})", "a.json"); },
              ThrowsMessage<Error>(HasSubstr("newer lanewise")));
  EXPECT_THAT([] { read_json(R"({"format_version": 1, "lau)", "a.json"); }, ThrowsMessage<Error>(HasSubstr("a.json")));
  EXPECT_THROW(read_json(R"({"format_version": 1, "launches": [{"listing": 3}]})", "a.json"), Error);
  EXPECT_THROW(read_json(R"({"format_version": 1, "command": "diff"})", "a.json"), Error);
}

TEST(Json, RefusesAFindingOutsideItsListing) {
  Launch launch = launch_with_everything();
  launch.findings.front().instructions = {2};
  EXPECT_THROW(read_json(json_of(report_of({launch})), "a.json"), Error);
}

TEST(Stream, CarriesALaunchWhole) {
  const Launch launch = launch_with_everything();
  EXPECT_EQ(json_of(report_of({*LaunchDecoder().decode(LaunchEncoder().encode(launch))})),
            json_of(report_of({launch})));
}

TEST(Stream, SendsARepeatAsAReference) {
  LaunchEncoder encoder;
  LaunchDecoder decoder;
  const Shared<Launch> first = decoder.decode(encoder.encode(sample_launch()));
  const std::string repeat = encoder.encode(sample_launch());
  EXPECT_LE(repeat.size(), 10);
  EXPECT_EQ(decoder.decode(repeat), first);
  EXPECT_EQ(decoder.decode(encoder.encode(sample_launch(2000)))->breakdown, first->breakdown);
}

TEST(Stream, RefusesACutMessage) {
  const std::string message = LaunchEncoder().encode(sample_launch());
  for (std::size_t size = 0; size < message.size(); ++size)
    EXPECT_THROW(LaunchDecoder().decode(message.substr(0, size)), Error) << size;
}

TEST(Csv, KeepsAKernelsNameText) {
  Launch launch = sample_launch();
  launch.kernel = "=cmd(\"x\")";
  EXPECT_THAT(report::render(report_of({launch}), {.format = report::Format::kCsv}), HasSubstr(R"x("'=cmd(""x"")")x"));
}

TEST(Text, KeepsControlCharactersOffTheTerminal) {
  Launch launch = sample_launch();
  launch.kernel = "evil\x1b[2J";
  EXPECT_THAT(report::render(report_of({launch}), {}), Not(HasSubstr("\x1b")));
}

TEST(Metrics, AreChosenByNameStemOrExpression) {
  for (const char* pattern : {"gpu__time_duration.sum", "gpu__time_duration", "regex:^gpu__.*"}) {
    const std::string text =
        report::render(report_of({sample_launch()}), {.format = report::Format::kCsv, .metrics = {pattern}});
    EXPECT_THAT(text, HasSubstr("gpu__time_duration.sum"));
    EXPECT_THAT(text, Not(HasSubstr("smsp__")));
  }
  EXPECT_THAT(report::render(report_of({sample_launch()}), {.metrics = {"nope"}}), HasSubstr("No metric matches nope"));
}

}  // namespace
}  // namespace lanewise::results
