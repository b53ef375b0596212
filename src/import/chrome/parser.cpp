#include "import/chrome/parser.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace frametap::chrome {
namespace {

constexpr int deepest = 256;
constexpr std::uint64_t longest_value = 128 << 20;
constexpr std::size_t most_arguments = 1000;

/// Its members have the names that RapidJSON asks for.
class Stream {
 public:
  using Ch = char;

  Stream(Input& input, const std::string& path) : input_(input), path_(path) { refill(); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] char Peek() const { return *at_; }
  char Take() {
    const char c = *at_;
    if (++at_ >= end_) [[unlikely]]
      refill();
    return c;
  }
  [[nodiscard]] std::size_t Tell() const { return before_ + place(); }
  static char* PutBegin() { return nullptr; }
  static void Put(char /*c*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }

  [[nodiscard]] std::size_t place() const { return static_cast<std::size_t>(at_ - begin_); }
  void note_value() { unbroken_ = 0; }

 private:
  void refill() {
    before_ += static_cast<std::size_t>(end_ - begin_);
    const std::string_view part = input_.read();
    at_ = begin_ = part.empty() ? "" : part.data();
    end_ = begin_ + part.size();
    if ((unbroken_ += part.size()) > longest_value)
      fail("{} has a value of more than {} MB, which is frametap's limit.", path_, longest_value >> 20);
  }

  Input& input_;
  const std::string& path_;
  const char *begin_ = nullptr, *at_ = nullptr, *end_ = nullptr;
  std::size_t before_ = 0;
  std::uint64_t unbroken_ = 0;
};

class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  Handler(Stream& stream, const std::string& path, const std::function<void(const Event&)>& visit)
      : stream_(stream), path_(path), visit_(visit) {}

  bool StartObject() {
    descend();
    // An object at the top is an event too, if it turns out to have a phase.
    if (depth_ == 1 || depth_ == list_depth_ + 1) begin_event();
    is_in_arguments_ = is_in_arguments_ || (depth_ == event_depth_ + 1 && key_ == Member::arguments);
    is_in_id_ = depth_ == event_depth_ + 1 && key_ == Member::id;
    target_ = nullptr;
    return true;
  }
  bool EndObject(rapidjson::SizeType /*members*/) {
    if (depth_ == event_depth_) {
      if (!event_.phase.empty() || (depth_ > 1 && !event_.name.empty())) visit_(event_);
      event_depth_ = none;
    }
    if (depth_ == event_depth_ + 1) is_in_arguments_ = is_in_id_ = false;
    --depth_;
    return Default();
  }
  bool StartArray() {
    descend();
    if (depth_ == 1 || (depth_ == 2 && list_depth_ == none && key_ == Member::events)) list_depth_ = depth_;
    return Default();
  }
  bool EndArray(rapidjson::SizeType /*elements*/) {
    if (depth_-- == list_depth_) list_depth_ = none;
    return true;
  }

  bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    const std::string_view key(text, length);
    target_ = nullptr;
    if (depth_ == event_depth_ || depth_ == 1) {
      key_ = key == "args"          ? Member::arguments
             : key == "id2"         ? Member::id
             : key == "traceEvents" ? Member::events
                                    : Member::other;
      if (depth_ == event_depth_) target_ = field_of(key);
    } else if (depth_ == event_depth_ + 1 && is_in_id_) {
      target_ = &event_.id;
      event_.has_global_id = key == "global";
    } else if (depth_ == event_depth_ + 1 && is_in_arguments_ && event_.argument_count < most_arguments) {
      if (event_.argument_count == event_.arguments.size()) event_.arguments.emplace_back();
      auto& [name, value] = event_.arguments[event_.argument_count++];
      name = key.substr(0, 1000);
      value.clear();
      target_ = &value;
      room_ = 1000;
    }
    return true;
  }
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    if (target_ != nullptr) target_->assign(text, std::min<std::size_t>(length, room_));
    return Default();
  }
  bool RawNumber(const char* text, rapidjson::SizeType length, bool copy) { return String(text, length, copy); }
  bool Default() {
    target_ = nullptr;
    room_ = 1 << 20;
    stream_.note_value();
    return true;
  }

  [[nodiscard]] bool is_between_events_of_bare_array() const { return depth_ == 1 && list_depth_ == 1; }

 private:
  enum class Member { other, arguments, id, events };
  static constexpr int none = -2;

  void descend() {
    if (++depth_ > deepest) fail("{} nests more than {} deep, which is frametap's limit.", path_, deepest);
  }

  void begin_event() {
    event_depth_ = depth_;
    key_ = Member::other;
    is_in_arguments_ = false;
    for (const auto& [key, field] : fields) (event_.*field).clear();
    event_.argument_count = 0;
    event_.has_global_id = false;
  }

  std::string* field_of(std::string_view wanted) {
    for (const auto& [key, field] : fields) {
      if (key == wanted) return &(event_.*field);
    }
    return nullptr;
  }

  static constexpr std::pair<std::string_view, std::string Event::*> fields[] = {
      {"ph", &Event::phase},     {"name", &Event::name}, {"cat", &Event::category}, {"ts", &Event::time},
      {"dur", &Event::duration}, {"pid", &Event::pid},   {"tid", &Event::tid},      {"id", &Event::id}};

  Stream& stream_;
  const std::string& path_;
  const std::function<void(const Event&)>& visit_;
  Event event_;
  int depth_ = 0;
  int list_depth_ = none;
  int event_depth_ = none;
  Member key_ = Member::other;
  bool is_in_arguments_ = false;
  bool is_in_id_ = false;
  std::string* target_ = nullptr;  ///< Where the next value goes.
  std::size_t room_ = 1 << 20;
};

/// Returns whether anything follows.
bool skip_blanks(Stream& stream, bool commas_too) {
  while (stream.Peek() == ' ' || (commas_too && stream.Peek() == ',')) stream.Take();
  return stream.Peek() != '\0';
}

}  // namespace

Ending parse_events(Input& input, const std::string& path, const std::function<void(const Event&)>& visit) {
  using namespace rapidjson;
  constexpr unsigned flags =
      kParseNumbersAsStringsFlag | kParseNanAndInfFlag | kParseTrailingCommasFlag | kParseStopWhenDoneFlag;
  Stream stream(input, path);
  Handler handler(stream, path, visit);
  Reader reader;
  while (skip_blanks(stream, true)) {
    const ParseResult result = reader.Parse<flags>(stream, handler);
    if (!result.IsError()) continue;
    const std::uint64_t line = input.line_at(stream.place());
    if (skip_blanks(stream, false))
      fail("{} is not valid JSON in line {}, at byte {}: {}", path, group_digits(std::to_string(line)),
           group_digits(std::to_string(result.Offset())), GetParseError_En(result.Code()));
    return handler.is_between_events_of_bare_array() && !input.is_broken() ? Ending::unclosed : Ending::cut;
  }
  return input.is_broken() ? Ending::cut : Ending::whole;
}

std::optional<std::int64_t> parse_microseconds(std::string_view text) {
  const char* const end = text.data() + text.size();
  std::int64_t whole = 0;
  const auto [point, error] = std::from_chars(text.data(), end, whole);
  const std::string_view decimals = point != end && *point == '.' ? std::string_view(point + 1, end) : "";
  const bool is_plain =
      error == std::errc() &&
      (point == end || (!decimals.empty() && decimals.find_first_not_of("0123456789") == std::string_view::npos));
  if (!is_plain) {
    double value = 0;
    const auto [rest, failure] = std::from_chars(text.data(), end, value);
    return failure == std::errc() && rest == end && std::abs(value) < 4e15 ? std::optional(std::llround(value * 1000))
                                                                           : std::nullopt;
  }
  if (whole <= -4'000'000'000'000'000 || whole >= 4'000'000'000'000'000) return std::nullopt;
  std::int64_t tenths = 0;
  for (std::size_t place = 0; place < 4; ++place)
    tenths = 10 * tenths + (place < decimals.size() ? decimals[place] - '0' : 0);
  return 1000 * whole + (text.front() == '-' ? -1 : 1) * ((tenths + 5) / 10);
}

}  // namespace frametap::chrome
