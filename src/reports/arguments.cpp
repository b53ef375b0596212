#include "reports/arguments.h"

#include "base/error.h"
#include "base/text.h"

namespace frametap::inline reports {

ReportArguments parse_arguments(std::string_view request, std::string_view accepted) {
  using enum ReportArguments::Spelling;
  const std::vector<std::string> words = split(request, ':');
  ReportArguments arguments;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    const std::size_t equals = word->find('=');
    const std::string key = word->substr(0, equals);
    const auto is_followed_by = [&](char c) { return accepted.find(":" + key + c) != std::string_view::npos; };
    if (accepted.empty()) fail("the report {} takes no arguments, and was given '{}'.", words.front(), *word);
    if (equals == std::string::npos ? !is_followed_by(']') && !is_followed_by('|') : !is_followed_by('='))
      fail("the report {0} has no argument '{1}'. Write it like {0}{2}.", words.front(), *word, accepted);
    if (key == "nvtx-name") {
      arguments.has_range_name = true;
    } else if (equals == std::string::npos) {
      if (arguments.spelling != demangled) fail("{} takes base or mangled, and only one of them.", words.front());
      arguments.spelling = key == "base" ? base : mangled;
    } else {
      const std::int64_t number = parse_integer(word->substr(equals + 1)).value_or(-1);
      if (number < 1) fail("in {}, {} needs a whole number above 0.", request, key);
      if (key == "rows") arguments.rows = number;
    }
  }
  return arguments;
}

}  // namespace frametap::inline reports
