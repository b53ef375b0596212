#include "base/text.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/time.h"

namespace frametap {
namespace {

using namespace std::chrono_literals;

TEST(Text, GroupsDigitsBeforeThePoint) {
  EXPECT_EQ(group_digits("999"), "999");
  EXPECT_EQ(group_digits("1000"), "1,000");
  EXPECT_EQ(group_digits("-123456.7891"), "-123,456.7891");
}

TEST(Text, ReplacesWhatIsNotUtf8) {
  EXPECT_EQ(valid_utf8("é日😀"), "é日😀");
  EXPECT_EQ(valid_utf8("cut \xE6\x97"), "cut ��");
  EXPECT_EQ(valid_utf8("\xC0\xAF \xED\xA0\x80"), "�� ���");
}

TEST(Text, EscapesWhatWouldSteerATerminal) { EXPECT_EQ(printable("a\x1b[2J\n\xC2\x9B"), "a\\x1b[2J\\x0a\\x9b"); }

TEST(Text, MeasuresInTerminalCells) {
  EXPECT_EQ(display_width("é日本"), 5U);
  EXPECT_EQ(first_cells("é日本", 4), "é日");
}

TEST(Text, QuotesForAShell) { EXPECT_EQ(shell_line({"ls", "a b", "", "it's", "$x"}), R"(ls 'a b' '' 'it'\''s' '$x')"); }

TEST(Text, SuggestsOnlyWhatIsNear) {
  const std::vector<std::string> known = {"osrt_sum", "opengl_api_sum", "frame_sum"};
  EXPECT_EQ(suggestion("osrtsum", known), " Did you mean osrt_sum?");
  EXPECT_EQ(suggestion("OpenGL", known), " Did you mean opengl_api_sum?");
  EXPECT_EQ(suggestion("banana", known), "");
}

TEST(Time, IsReadWithOrWithoutUnits) {
  EXPECT_EQ(parse_time("1.5", in_seconds), 1500ms);
  EXPECT_EQ(parse_time("250", in_nanoseconds), 250ns);
  EXPECT_EQ(parse_time("1s2ms", in_nanoseconds), 1002ms);
  EXPECT_EQ(parse_time("1h30m", in_seconds), 90min);
}

TEST(Time, ThatIsNotOneIsRefused) {
  for (const char* text : {"", "-1", "1,5", "1.2.3", "s", "5 s", "1s5", "1e3", "nan", "99999999999h"}) {
    EXPECT_THROW(parse_time(text, in_seconds), Error) << text;
  }
}

TEST(TimeUnit, MayBeShortenedUnlessAmbiguous) {
  EXPECT_EQ(parse_time_unit("ms").symbol, "ms");
  EXPECT_EQ(parse_time_unit("micro").symbol, "us");
  EXPECT_EQ(parse_time_unit("n").symbol, "ns");
  EXPECT_THROW(parse_time_unit("m"), Error);
}

}  // namespace
}  // namespace frametap
