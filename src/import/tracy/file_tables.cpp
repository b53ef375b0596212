#include "import/tracy/file_tables.h"

#include "import/tracy/file_layout.h"

namespace frametap::tracy {
namespace {

/// Tracy gives its strings 24 bits, and its threads and source locations 16.
std::uint64_t at_most(std::uint64_t count, int bits) {
  if (count > std::uint64_t{1} << bits) throw Damaged{};
  return count;
}

}  // namespace

void FileTables::read_strings() {
  // By where each was in the memory of the program that wrote the file.
  std::unordered_map<std::uint64_t, std::size_t> places;
  for (std::uint64_t left = at_most(in_.count(), 26); left > 0; --left) {
    if (!places.emplace(in_.read<std::uint64_t>(), strings_.size()).second) throw Damaged{};
    strings_.push_back(in_.text(in_.count()));
  }
  for (auto* table : {&by_address_, &thread_names_}) {
    for (std::uint64_t left = in_.count(); left > 0; --left) {
      const auto key = in_.read<std::uint64_t>();
      if (const auto place = places.find(in_.read<std::uint64_t>()); place != places.end())
        (*table)[key] = place->second;
    }
  }
  // The names of other programs' threads.
  in_.skip_list(24);
}

FileTables::Location FileTables::read_location() {
  const std::optional<std::string_view> name = read_reference();
  const std::string_view function = read_reference().value_or("");
  const std::string_view file = read_reference().value_or("");
  return {name.value_or(function), file, load<std::uint32_t>(in_.take(8))};
}

void FileTables::read_locations() {
  std::unordered_map<std::uint64_t, Location> by_address;
  for (std::uint64_t left = at_most(in_.count(), 20); left > 0; --left) {
    Location& location = by_address[in_.read<std::uint64_t>()];
    location = read_location();
  }
  for (std::uint64_t left = at_most(in_.count(), 16); left > 0; --left)
    static_locations_.push_back(by_address[in_.read<std::uint64_t>()]);
  for (std::uint64_t left = at_most(in_.count(), 16); left > 0; --left) dynamic_locations_.push_back(read_location());
  // How many zones each has, on the CPU and on the GPU.
  in_.skip_list(10);
  in_.skip_list(10);
}

void FileTables::read() {
  read_strings();
  for (std::uint64_t left = at_most(in_.count(), 16); left > 0; --left) tids_.push_back(in_.read<std::uint64_t>());
  // In this order, so that a thread's id is its number less 1.
  for (std::size_t number = 1; number < tids_.size(); ++number) thread(tids_[number]);
  in_.skip_list(8);
  read_locations();
}

std::string_view FileTables::at_address(std::uint64_t address) const {
  const auto found = by_address_.find(address);
  return found != by_address_.end() ? at_index(found->second) : "";
}

std::string_view FileTables::read_index() {
  const std::uint8_t* bytes = in_.take(3);
  return at_index(std::uint64_t{load<std::uint16_t>(bytes)} + (std::uint64_t{bytes[2]} << 16) - 1);
}

std::optional<std::string_view> FileTables::read_reference() {
  const std::uint8_t* bytes = in_.take(9);
  if ((bytes[8] & string_flag::is_set) == 0) return std::nullopt;
  return (bytes[8] & string_flag::is_index) != 0 ? at_index(load<std::uint64_t>(bytes))
                                                 : at_address(load<std::uint64_t>(bytes));
}

ThreadId FileTables::thread(std::uint64_t tid) {
  const auto [entry, is_new] = threads_.try_emplace(tid);
  if (!is_new) return entry->second;
  at_most(threads_.size(), 17);
  const auto id = static_cast<std::int64_t>(tid & latest_time);
  entry->second = sink_.add_thread(id);
  if (const auto name = thread_names_.find(tid); name != thread_names_.end())
    sink_.name_thread(entry->second, id, std::string(at_index(name->second).substr(0, longest_name)));
  return entry->second;
}

ThreadId FileTables::main_thread(std::uint64_t pid) {
  for (const std::uint64_t tid : tids_) {
    const auto name = thread_names_.find(tid);
    if (tid != 0 && (tid == pid || (name != thread_names_.end() && at_index(name->second) == "Main thread")))
      return thread(tid);
  }
  return thread(tids_.size() > 1 ? tids_[1] : pid);
}

NameId FileTables::define(std::int16_t location, Category category) {
  const std::vector<Location>& all = location < 0 ? dynamic_locations_ : static_locations_;
  const auto index = static_cast<std::size_t>(location < 0 ? -location - 1 : location);
  // The highest stands for all that Tracy had no room for.
  if (location == INT16_MAX) return sink_.define({"(other names)", category});
  if (index >= all.size()) throw Damaged{};
  if (category == category::zone && all[index].name == kit_frame_zone) is_of_kit_ = true;
  return sink_.define(zone_name(all[index].name, all[index].file, all[index].line, category));
}

NameId FileTables::gpu_zone(std::int16_t location) {
  const auto known = gpu_zones_.find(location);
  return known != gpu_zones_.end() ? known->second : gpu_zones_[location] = define(location, category::zone_gpu);
}

}  // namespace frametap::tracy
