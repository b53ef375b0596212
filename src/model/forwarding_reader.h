// A reader that adds to another.
#pragma once

#include <memory>

#include "model/spans.h"

namespace frametap::inline model {

class ForwardingReader : public CaptureReader {
 public:
  explicit ForwardingReader(std::unique_ptr<CaptureReader> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] const Capture& capture() const override { return inner_->capture(); }
  [[nodiscard]] BatchSource spans() const override { return inner_->spans(); }
  [[nodiscard]] ItemSource<GpuWork> gpu_work() const override { return inner_->gpu_work(); }
  [[nodiscard]] ItemSource<StateSpan> thread_states() const override { return inner_->thread_states(); }
  [[nodiscard]] ItemSource<CounterSample> counters() const override { return inner_->counters(); }
  [[nodiscard]] ItemSource<Message> messages() const override { return inner_->messages(); }
  [[nodiscard]] const Details* details() const override { return inner_->details(); }

 private:
  std::unique_ptr<CaptureReader> inner_;
};

}  // namespace frametap::inline model
