// Times one context's GPU work with timestamp queries, and never waits for one.
//
// A piece of work has a timestamp just before its first call, and one where it ends: at the edge of a range, at the end
// of the call with --gpu calls, at a change of shader or render target with --gpu shaders, or at a flush point. The
// pieces up to a flush point are a batch. Between pieces nothing is counted, so a GPU that waits for the app is not
// taken to be busy.
// It uses only timestamp queries, because those may be taken inside the app's own GL_TIME_ELAPSED query.
#pragma once

#include <array>
#include <cstdint>

#include "recorder/gl/driver.h"
#include "recorder/gl/look_schedule.h"
#include "recorder/gl/query_pool.h"
#include "recorder/gl/question_budget.h"
#include "recorder/gpu/clock.h"
#include "recorder/gpu/flip_waits.h"
#include "recorder/gpu/range_sums.h"
#include "recorder/gpu/ring.h"
#include "wire/object_notes.h"

namespace frametap::recorder {

class GpuTimer {
 public:
  /// In pages of its own. Null if there are none.
  static GpuTimer* create(const TimerDriver& driver);
  /// Reports what is still in flight as lost. It makes no GL call: the queries go with their context.
  void destroy();

  [[nodiscard]] bool is_in_piece() const { return is_in_piece_; }
  [[nodiscard]] bool is_in_batch() const { return batch_.issued != 0; }
  [[nodiscard]] bool has_results_to_collect() const { return !batches_.empty(); }
  /// Other drivers may leave the work where it is until somebody waits for the fence.
  [[nodiscard]] bool submits_at_fence() const { return driver_.is_llvmpipe; }
  [[nodiscard]] bool times_ranges() const;
  /// llvmpipe times only the last tile of what it draws together, so for shaders each piece is sent to it by itself.
  [[nodiscard]] bool flushes_each_piece() const { return driver_.fence_sync != nullptr; }
  /// A timestamp may then cost a flush, where the fence would not have.
  [[nodiscard]] bool is_tiling() const { return driver_.is_tiling; }
  [[nodiscard]] bool is_software() const { return driver_.is_software; }
  [[nodiscard]] bool suspects_flip_waits() const { return flip_waits_.is_suspected(); }
  [[nodiscard]] bool has_disjoint_flag() const { return driver_.has_disjoint_flag; }

  /// `call` is the FunctionId to report the piece under, or wire::no_marker.
  void begin_piece(wire::Label call);
  void end_piece();
  /// That of the latest work. It is set only with --gpu shaders.
  [[nodiscard]] const wire::Drawing& drawing() const { return drawing_; }
  void set_drawing(const wire::Drawing& drawing) { drawing_ = drawing; }
  /// With --gpu shaders, this follows begin_piece(). `context` is the handle that the objects belong to.
  void describe_piece(Word context);
  /// It counts only work that has a shader.
  void count_draw() {
    if (is_in_piece_ && piece_has_queries_ && drawing_.shader_kind != wire::ObjectKind::none) ++steps_.back().draws;
  }
  /// The piece in progress has the frame's first work on the window.
  void note_window_work(WindowWork place);
  void push_range(std::uint32_t depth, wire::Ticks issued);
  void pop_range(std::uint32_t depth, wire::Ticks issued, wire::Label label);

  /// Ends the batch, if there is one. The piece must have been ended, or else the batch is lost.
  void end_batch();
  /// The app is about to send all its batches to the GPU.
  void submit();

  enum class Look {
    at_older,  ///< At what was submitted before the last look. Asking sooner would mostly be in vain.
    at_all,
    at_finished,  ///< At all, which the GPU is known to have finished.
  };
  /// Reports the batches that the GPU has finished. Returns how long the driver took over its slowest first answer, if
  /// it was asked anything.
  std::optional<wire::Ticks> collect(Look look);
  /// Of these two, one collects. `present` is how long the present took, or 0 for a frame that had none.
  void collect_before_present();
  void collect_after_frame(wire::Ticks present);
  /// Collects only in a context that has no frames, or much in flight.
  void collect_after_flush(Look look);

  /// The app is about to use this query name.
  void keep_clear_of(unsigned name);
  void keep_clear_of_deletion(const unsigned* names, int count);
  /// The app has read the disjoint flag, which clears it. Returns what it would have read without the recorder.
  bool share_disjoint_flag(bool was_set);

 private:
  struct Step {
    enum class Kind : std::uint8_t { piece, push, pop, gap };
    Kind kind;
    WindowWork window_work;
    std::uint32_t index;  ///< The pair of a piece, the depth of a range.
    wire::Label label;
    wire::Ticks issued;
    wire::Ticks closed;
    std::uint64_t draws;
  };
  struct Batch {
    wire::Ticks issued = 0;
    wire::Ticks submitted = 0;  ///< 0 until it is.
    std::uint32_t steps = 0;
    std::uint32_t last_pair = UINT32_MAX;
    wire::GpuOutcome outcome = wire::GpuOutcome::measured;
  };

  explicit GpuTimer(const TimerDriver& driver);
  /// Makes room for so many times the usual work in flight. False if there is no memory.
  bool make_room(std::uint32_t times);

  static std::size_t bytes_for_room(std::uint32_t times);
  [[nodiscard]] std::uint64_t identity() const { return reinterpret_cast<Word>(this); }
  void add_step(const Step& step);
  void spoil_all(wire::GpuOutcome outcome);
  void calibrate();
  [[nodiscard]] bool is_crowded() const { return batches_.room() < batches_.size() || steps_.room() < steps_.size(); }
  bool may_look();
  void charge(wire::Ticks cost);
  template <class Question>
  auto ask(Question question);
  std::uint32_t count_finished(Look look);
  wire::GpuOutcome leave_out_flip_waits(const Batch& batch);
  void report(Batch& batch);
  wire::GpuOutcome read_pieces(const Batch& batch);
  /// It also moves the start of a piece that was flushed by itself back to where its first tile began.
  void report_draws(const Batch& batch);
  void spread_over_all_tiles(const Batch& batch);
  void report_range_edge(const Step& step);
  void report_loss(const Batch& batch, wire::GpuOutcome outcome);

  struct Interval {
    wire::Ticks start;
    wire::Ticks end;
  };

  TimerDriver driver_;
  void* room_ = nullptr;  ///< The pages of the next four.
  std::uint32_t room_times_ = 0;
  QueryPool queries_;
  Ring<Step> steps_;
  Ring<Batch> batches_;
  Interval* intervals_ = nullptr;  ///< By step, for the batch that is being reported.
  Batch batch_;                    ///< The one that is being issued. It holds the steps that no other does.
  wire::Drawing drawing_;
  GpuClock clock_;
  RangeSums ranges_;
  FlipWaits flip_waits_;
  LookSchedule schedule_;
  QuestionBudget questions_;
  bool leaves_frame_out_ = false;
  std::optional<wire::Ticks> slowest_answer_;  ///< In the look that is in progress.
  /// Of the look before the present that is in progress, and whether its wait has been counted as the present's.
  std::optional<wire::Ticks> stall_before_present_;
  bool stall_is_the_presents_ = false;
  std::uint32_t frames_to_skip_ = 0;
  wire::Ticks usual_present_ = 0;  ///< How long the last present took that no slow look had come before.
  wire::Ticks last_look_ = 0;
  wire::Ticks last_wait_ = 0;  ///< What was submitted before it is likely to be done.
  std::array<wire::Ticks, 3> older_looks_{};
  wire::Ticks last_frame_ = 0;
  wire::Ticks no_calibration_before_ = 0;
  wire::Ticks last_end_ = 0;
  std::uint32_t slow_calibrations_ = 0;
  std::uint32_t implausible_in_a_row_ = 0;
  bool is_in_piece_ = false;
  bool piece_has_queries_ = false;
  bool can_read_clock_;
  bool owes_disjoint_flag_ = false;
  bool is_lost_ = false;
};

}  // namespace frametap::recorder
