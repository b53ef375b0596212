"""Writes a benchmark's results in each form that Isaac Sim has."""

import statistics
import textwrap

RULE = "|" + "-" * 52 + "|"
COLUMNS = ("Mean", "Stdev", "Min", "Max")
GPU = "NVIDIA RTX PRO 6000 Blackwell Server Edition"


class Results:
    def __init__(
        self, frames, gpu=(), workflow="benchmark_camera", real_time_factor=0.8, loading="loading", measured="benchmark"
    ):
        self.metadata = {"workflow_name": workflow, "num_cameras": 2, "headless": True}
        self.samples = {"App_Update": list(frames), "GPU": list(gpu) or [0.0] * len(frames)}
        figures = (statistics.mean, statistics.stdev, min, max)
        self.table = {row: [round(figure(times), 2) for figure in figures] for row, times in self.samples.items()}
        self.table["Physics"] = [1.25, None, 1.0, 2.5]
        self.phases = {
            loading: {"Runtime": (9000.5, "ms"), "System Memory RSS": (3.0, "GB")},
            measured: {
                "Runtime": (round(sum(frames), 3), "ms"),
                "Max Consecutive Windows Outside 0.01 Band of Mean RTF": (3, ""),
                "Mean FPS": (round(1000 / self.table["App_Update"][0], 3), "FPS"),
                "Num App Updates": (len(frames), ""),
                "Real Time Factor": (real_time_factor, ""),
                "GPU Memory Tracked": (1.5, "GB"),
                "System Memory RSS": (4.25, "GB"),
            },
        }

    def report(self, wraps=True, later=()):
        """`later` has the results of further measured phases."""

        def boxed(*texts):
            return [f"| {part:<50} |" for text in texts for part in (wraps and textwrap.wrap(text, 50)) or [text]]

        metadata = {**self.metadata, "num_cpus": 32, "gpu_device_name": GPU}
        lines = [RULE, f"| {'Summary Report':^50} |", RULE, *boxed(*(f"{k}: {v}" for k, v in metadata.items()))]
        for each in (self, *later):
            for phase, scalars in each.phases.items():
                lines += [RULE, *boxed(f"Phase: {phase}", *(f"{k}: {v} {u}".strip() for k, (v, u) in scalars.items()))]
            lines += boxed(
                "CPU (%):       mean |  stdev |    min |      max", "Process      310.00 |  12.50 | 100.00 |   420.00"
            )
            lines += boxed("", "Frametimes (ms):    mean |  stdev |   min |   max")
            for row, values in each.table.items():
                cells = ("-" if value is None else f"{value:.2f}" for value in values)
                lines += boxed("{:<16}{:>8} | {:>6} | {:>5} | {:>5}".format(row, *cells))
        return "\n".join([*lines, RULE, ""])

    def scalars(self, phase):
        cells = {
            f"{column} {row} Frametime": (value, "ms")
            for row, values in self.table.items()
            for column, value in zip(COLUMNS, values)
            if value is not None and phase == "benchmark"
        }
        return {**self.phases[phase], **cells, "num_cpus": (32, ""), "gpu_device_name": (GPU, "")}

    def flat_kpis(self, phase="benchmark"):
        return {**self.metadata, "phase": phase, **{name: value for name, (value, _) in self.scalars(phase).items()}}

    def kpis(self):
        start = {"App Info": ["6.0.1", "rc.1", "main"], "timestamp": "2026-01-31T09:30:00", "Kit": "110.1.2"}
        return {**start, **{phase: self.flat_kpis(phase) for phase in self.phases}}

    def metrics(self):
        entries = []
        for phase in self.phases:
            start = f"{self.metadata['workflow_name']} {phase} "
            singles = [
                {"name": start + name, "value": value, "unit": unit, "type": "single"}
                for name, (value, unit) in self.scalars(phase).items()
            ]
            lists = [
                {"name": f"{start}{row} Frametime Samples", "value": times, "type": "list"}
                for row, times in self.samples.items()
                if phase == "benchmark"
            ]
            flag = {"name": start + "Valid", "bvalue": True, "type": "boolean"}
            metadata = [{"name": start + k, "data": v} for k, v in {**self.metadata, "phase": phase}.items()]
            entries.append({"phase_name": phase, "measurements": [*singles, *lists, flag], "metadata": metadata})
        return entries
