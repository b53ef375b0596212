"""Reads a trace with Perfetto's own protos, checks that its slices nest, and prints it as JSON."""

import json
import sys
from pathlib import Path

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

trace = Trace.FromString(Path(sys.argv[1]).read_bytes())
size = trace.ByteSize()
trace.DiscardUnknownFields()
assert trace.ByteSize() == size
assert trace.packet[0].sequence_flags & TracePacket.SEQ_INCREMENTAL_STATE_CLEARED

tracks, names, categories, locations, stacks, reached = {}, {}, {}, {}, {}, {}
found = {"slices": [], "instants": [], "values": [], "samples": []}
functions, frames, callstacks = {}, {}, {}
for packet in trace.packet:
    assert packet.trusted_packet_sequence_id == 1
    names.update((entry.iid, entry.name) for entry in packet.interned_data.event_names)
    categories.update((entry.iid, entry.name) for entry in packet.interned_data.event_categories)
    locations.update((e.iid, f"{e.file_name}:{e.line_number}") for e in packet.interned_data.source_locations)
    functions.update((entry.iid, entry.str.decode()) for entry in packet.interned_data.function_names)
    frames.update((entry.iid, functions[entry.function_name_id]) for entry in packet.interned_data.frames)
    callstacks.update((each.iid, [frames[n] for n in each.frame_ids]) for each in packet.interned_data.callstacks)
    if packet.HasField("perf_sample"):
        sample = packet.perf_sample
        found["samples"].append([packet.timestamp, sample.tid, ";".join(callstacks[sample.callstack_iid])])
    if packet.HasField("track_descriptor"):
        about = packet.track_descriptor
        assert about.uuid not in tracks
        assert about.parent_uuid in tracks or about.thread.tid > 0 or about.process.pid > 0
        tracks[about.uuid] = about
    if not packet.HasField("track_event"):
        continue
    event, time = packet.track_event, packet.timestamp
    track = tracks[event.track_uuid]
    stack = stacks.setdefault(event.track_uuid, [])
    assert track.HasField("counter") == (event.type == TrackEvent.TYPE_COUNTER)
    if event.type in (TrackEvent.TYPE_SLICE_BEGIN, TrackEvent.TYPE_SLICE_END):
        assert time >= reached.get(event.track_uuid, 0)
        reached[event.track_uuid] = time
    if event.type == TrackEvent.TYPE_COUNTER:
        found["values"].append({"name": track.name, "time": time, "value": event.double_counter_value})
    elif event.type == TrackEvent.TYPE_SLICE_END:
        ended = stack.pop()
        found["slices"].append({**ended, "duration": time - ended["time"]})
    else:
        begun = {
            "name": event.name or names[event.name_iid],
            "category": categories[event.category_iids[0]],
            "source": locations.get(event.source_location_iid),
            "track": track.name or track.thread.thread_name,
            "tid": track.thread.tid,
            "time": time,
            "parent": stack[-1]["name"] if stack else None,
            "args": {note.name: note.int_value for note in event.debug_annotations},
        }
        (stack if event.type == TrackEvent.TYPE_SLICE_BEGIN else found["instants"]).append(begun)
assert not any(stacks.values())
json.dump(found, sys.stdout)
