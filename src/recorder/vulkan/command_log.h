// Writes timestamps into a command buffer while the app records it, wherever Vulkan allows one, and logs its steps.
//
// The buffer neither resets its queries nor reads them. The layer's own buffers do that around each of its submissions.
#pragma once

#include <cstdint>

#include "recorder/vulkan/steps.h"

namespace frametap::recorder::vulkan {

/// A command pool's blocks of queries. The app uses a pool on one thread at a time, so they need no lock.
class SpareBlocks {
 public:
  explicit SpareBlocks(QueryAllocator& stock) : stock_(stock) {}
  ~SpareBlocks() {
    while (!blocks_.empty()) stock_.give_back(blocks_.pop());
  }

  std::optional<QueryBlock> take() { return blocks_.empty() ? stock_.take() : std::optional(blocks_.pop()); }
  void give_back(const QueryBlock& block) {
    if (blocks_.size() >= most_kept || stock_.is_scarce() || !blocks_.push(block)) stock_.give_back(block);
  }

 private:
  static constexpr std::uint32_t most_kept = 64;

  QueryAllocator& stock_;
  List<QueryBlock> blocks_;
};

class CommandLog {
 public:
  struct Subpass {
    std::uint8_t views;
    bool is_inline;  ///< If not, it may hold nothing but secondary buffers.
  };
  struct Start {
    bool is_timed;
    bool is_simultaneous;
    wire::NoStamp ban;               ///< Why it may have no timestamps at all.
    std::optional<Subpass> subpass;  ///< That which a secondary buffer continues.
  };

  CommandLog(Device& device, VkCommandBuffer handle, SpareBlocks& spares)
      : device_(device), handle_(handle), spares_(spares) {}
  ~CommandLog() { clear(); }

  /// Whether the next draw or other action must be shown to the log. Until the next edge, further ones need not.
  [[nodiscard]] bool awaits_action() const { return awaits_action_; }

  void clear();
  void begin(const Start& start);

  // Each comes before the app's command, or after it if that is in its name.
  void push(wire::Label label);
  void after_push(wire::Ticks start);
  void after_pop(wire::Ticks end);
  /// `timed` is the FunctionId of an action that is timed by itself.
  void act(std::optional<wire::FunctionId> timed);
  void after_timed_action();
  /// With --gpu shaders, this comes before act(). `pipeline` is nothing for work that has no shader.
  void draw_with(std::optional<Word> pipeline);
  /// With --gpu shaders, this follows begin_pass(). Only the target of `pass` is set.
  void draw_into(const wire::Drawing& pass);
  /// Whether the work that comes next would count for an earlier draw or pass of this buffer.
  [[nodiscard]] bool has_drawing() const { return drawing_.has_value(); }
  void begin_pass(wire::FunctionId function, bool resumes);
  void after_subpass_begins(Subpass subpass, bool suspends);
  void end_pass();
  void after_pass_ends();
  /// Whether `secondary` must be executed by a command of its own, so that timestamps can go around it.
  [[nodiscard]] bool must_bracket(const CommandLog& secondary) const;
  /// Comes before the first of the secondary buffers that one command executes.
  void before_executing(const CommandLog& secondary);
  void execute(const CommandLog& secondary);
  void after_bracketed();

  [[nodiscard]] const List<Step>& steps() const { return steps_; }
  [[nodiscard]] const List<Run>& runs() const { return runs_; }
  [[nodiscard]] bool is_whole() const { return !steps_.has_failed() && !runs_.has_failed(); }
  /// It has labels but no action, and so no timestamp: it might come where a render pass is suspended.
  [[nodiscard]] bool has_only_edges() const { return has_edges_ && place_ == Place::unknown; }
  [[nodiscard]] bool ends_suspended(bool starts_suspended) const {
    return place_ == Place::unknown ? starts_suspended : place_ == Place::suspended;
  }
  [[nodiscard]] bool is_simultaneous() const { return is_simultaneous_; }

 private:
  enum class Place : std::uint8_t {
    unknown,  ///< Before the first action, which may turn out to resume a render pass.
    outside,
    in_pass,
    suspended,
  };

  [[nodiscard]] wire::NoStamp obstacle() const;
  wire::NoStamp stamp();
  void add_edge(Step::Kind kind, wire::Label label = 0);
  void enter(Subpass subpass, bool suspends);
  void find_place(bool resumes);
  void add_work();
  void set_drawing(const wire::Drawing& drawing);

  bool awaits_action_ = false;
  bool is_timed_ = false;
  bool is_simultaneous_ = false;
  bool starts_by_resuming_ = false;
  bool suspends_ = false;
  bool owes_stamp_ = false;  ///< An edge came where none could be written, and no work has come since.
  bool has_stamp_in_subpass_ = false;
  bool has_edges_ = false;
  Place place_ = Place::outside;
  Subpass subpass_{};
  wire::NoStamp ban_ = wire::NoStamp::none;
  std::optional<std::uint32_t> current_run_;
  std::optional<std::uint32_t> drawing_;  ///< The place of its step.
  wire::Drawing pass_;                    ///< A secondary buffer learns its target only when it is executed.
  Device& device_;
  VkCommandBuffer handle_;
  SpareBlocks& spares_;
  List<Step> steps_;
  List<Run> runs_;
  List<std::uint32_t> open_labels_;  ///< The places of their pushes.
};

}  // namespace frametap::recorder::vulkan
