// Remembers which objects a context has bound, on a driver where asking would wait for the driver's own thread.
#pragma once

#include <cstdint>
#include <optional>

namespace frametap::recorder {

class BoundObjects {
 public:
  /// Following the app's bindings slows those calls a little, so it starts only after the driver has been slow twice.
  [[nodiscard]] bool is_followed() const { return slow_answers_ >= 2; }
  void count_slow_answer() { slow_answers_ += is_followed() ? 0 : 1; }

  /// Only a texture's target has a binding in each texture unit.
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint32_t target, bool is_texture) const {
    const Entry wanted = key_of(target, is_texture);
    const Entry& entry = entries_[place_of(wanted)];
    return entry.target == wanted.target && entry.unit == wanted.unit ? std::optional(entry.name) : std::nullopt;
  }

  void set(std::uint32_t target, bool is_texture, std::uint32_t name) {
    const Entry key = key_of(target, is_texture);
    if (is_followed()) entries_[place_of(key)] = {key.target, key.unit, name};
  }

  void select_texture_unit(std::uint32_t unit) { unit_ = unit; }

  void forget_target(std::uint32_t target) {
    forget_where([target](const Entry& entry) { return entry.target == target; });
  }
  void forget_name(std::uint32_t name) {
    forget_where([name](const Entry& entry) { return entry.name == name; });
  }
  void forget_all() {
    unit_ = 0;
    forget_where([](const Entry&) { return true; });
  }

 private:
  struct Entry {
    std::uint32_t target = 0;
    std::uint32_t unit = 0;
    std::uint32_t name = 0;
  };
  static constexpr std::uint32_t size = 37;

  [[nodiscard]] Entry key_of(std::uint32_t target, bool is_texture) const { return {target, is_texture ? unit_ : 0}; }
  static std::uint32_t place_of(const Entry& key) { return (key.target * 7 + key.unit) % size; }

  template <class Accept>
  void forget_where(Accept accept) {
    if (!is_followed()) return;
    for (Entry& entry : entries_) {
      if (accept(entry)) entry = {};
    }
  }

  Entry entries_[size];
  std::uint32_t unit_ = 0;  ///< As glActiveTexture names it. 0 stands for whichever is selected.
  std::uint32_t slow_answers_ = 0;
};

}  // namespace frametap::recorder
