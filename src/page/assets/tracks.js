// The data of the whole run's timeline: it unpacks the rows, lays them out, and finds events in them.
//
// A row has its events in order of their start, as columns. Its slices do not overlap, so their ends are in order too.

const axisHeight = 22;
const rowHeights = {
  slices: 16,
  numbered: 16,
  samples: 9,
  values: 30,
  states: 9,
  process: 20
};

async function unpackTimeline({rows: rowCount, packed}) {
  const text = atob(packed), deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; ++at) deflated[at] = text.charCodeAt(at);
  const inflated = new Blob([deflated]).stream().pipeThrough(new DecompressionStream('deflate'));
  const all = new Uint8Array(await new Response(inflated).arrayBuffer());

  let at = 0;
  const number = () => {
    let value = 0, unit = 1;
    for (; all[at] > 127; unit *= 128) value += (all[at++] - 128) * unit;
    return value + all[at++] * unit;
  };
  const column = (Type, count) => {
    const values = new Type(count);
    for (let index = 0; index < count; ++index) values[index] = number();
    return values;
  };
  const take = count => {
    at += count;
    return all.slice(at - count, at);
  };
  const columns = Array.from({length: rowCount}, () => {
    const count = number(), starts = column(Float64Array, count), ends = column(Float64Array, count);
    for (let index = 0, end = 0; index < count; ++index) {
      starts[index] = end + (starts[index] % 2 ? -(starts[index] + 1) / 2 : starts[index] / 2);
      end = ends[index] += starts[index];
    }
    const labels = column(Uint32Array, count), others = number() ? column(Uint32Array, count) : undefined;
    return {count, starts, ends, labels, others, amounts: new Float64Array(number() ? take(8 * count).buffer : count)};
  });
  const run = JSON.parse(new TextDecoder().decode(take(number())));

  for (const track of run.tracks) Object.assign(track, {parent: run.tracks[track.parent], rows: [], events: 0});
  run.rows.forEach((row, index) => {
    Object.assign(row, columns[index], {track: run.tracks[row.track], from: run.tracks[row.from]});
    row.group = row.track.parent?.kind === 'thread' ? row.track.parent : row.track;
    if (row.content === 'arrows') return;
    row.group.rows.push(row);
    row.group.events += row.count;
  });
  run.arrows = run.rows.filter(row => row.content === 'arrows');
  run.rows = run.rows.filter(row => row.content !== 'arrows');
  // A call may have begun long before the capture.
  run.begin = Math.max(run.begin, Math.min(...run.rows.map(row => row.starts[0])));
  run.end = Math.max(run.begin + 1000, ...run.rows.map(row => row.ends[row.count - 1]));
  layOutRows(run);
  return run;
}

/** The frames come first, then the presenting thread, the GPU, the other threads from the busiest, and the counters. */
function rankOfGroup(track) {
  if (track.kind === 'thread') return track.isMain ? 2 : 4;
  if (track.kind !== 'row') return 5;
  return track.content === 'gpu' ? 3 : track.isMain ? 0 : 1;
}

/** Gives each row its top, its height and its title, and puts them in that order. */
function layOutRows(run) {
  const groups = run.tracks.filter(track => track.rows.length);
  const mainPid = groups.find(track => track.isMain)?.pid;
  groups.sort(
      (a, b) => (b.pid === mainPid) - (a.pid === mainPid) || a.pid - b.pid || rankOfGroup(a) - rankOfGroup(b) ||
          (a.kind === 'thread' ? b.events - a.events : 0));
  const hasSeveral = groups.some(track => track.pid !== groups[0].pid);
  const rankOfRow = row => row.track.content === 'states' ? 1 :
      row.content === 'samples'                           ? 2 :
      row.track === row.group                             ? 0 :
                                                            3;
  run.rows = [];
  run.headings = [];
  let top = 0;
  groups.forEach((group, at) => {
    if (hasSeveral && group.pid !== groups[at - 1]?.pid) {
      const process = run.tracks.find(track => track.kind === 'process' && track.pid === group.pid);
      run.headings.push({top, text: `${process?.name ?? 'Process'} (${group.pid})`});
      top += rowHeights.process;
    }
    group.top = top;
    top += 3;
    group.rows.sort(
        (a, b) => rankOfRow(a) - rankOfRow(b) || run.tracks.indexOf(a.track) - run.tracks.indexOf(b.track) ||
            a.depth - b.depth);
    for (const row of group.rows) {
      const isFirst = row.track.firstRow === undefined && row.content !== 'samples';
      if (isFirst) row.track.firstRow = row;
      row.title = row === group.rows[0] ? group.name : isFirst && rankOfRow(row) === 3 ? row.track.name : '';
      row.height = rowHeights[row.track.content === 'states' ? 'states' : row.content];
      row.top = top;
      top += row.height;
      run.rows.push(row);
    }
    group.bottom = top = Math.max(top + 2, group.top + 20);
  });
  run.groups = groups;
  run.height = top;
}

/** The first place from `low` on whose time is not before `time`. */
function firstFrom(times, time, low = 0) {
  let high = times.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[middle] < time) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/** The place of the row's event at this time, or else of the nearest within `reach`. -1 if there is none. */
function eventAt(row, time, reach) {
  const next = firstFrom(row.ends, time);
  if (row.content === 'values') return next - 1;
  const distance = index =>
      index < 0 || index >= row.count ? Infinity : Math.max(row.starts[index] - time, time - row.ends[index]);
  const index = distance(next) <= distance(next - 1) ? next : next - 1;
  return distance(index) <= reach ? index : -1;
}

function hasLabels(row) {
  return row.content === 'slices' || row.content === 'numbered';
}

function nameOfEvent(run, row, index) {
  if (row.content === 'samples') return run.functions[run.nodes[row.labels[index]][1]][0];
  const [text, kind] = run.labels[row.labels[index]];
  return kind === 'frame' ? `${text} ${row.amounts[index]}` : text;
}

/** Marks the labels that have these words, and in `nodes` the stacks that have such a function. */
function wantedBy(run, words) {
  const wanted = Uint8Array.from(run.labels, ([text]) => text.toLowerCase().includes(words));
  wanted.nodes = new Uint8Array(run.nodes.length);
  run.nodes.forEach(([caller, name], at) => {
    wanted.nodes[at] = wanted.nodes[caller] || run.functions[name][0].toLowerCase().includes(words);
  });
  return wanted;
}

/** Undefined for a row that is not searched. */
function marksFor(row, wanted) {
  return hasLabels(row) ? wanted : row.content === 'samples' ? wanted.nodes : undefined;
}

/** The events whose labels are marked in `wanted`, as {row, index}: the longest, or the next from a time on. */
function findEvent(run, wanted, from, step) {
  let best, least = Infinity;
  for (const row of run.rows) {
    const marks = marksFor(row, wanted);
    for (let index = 0; marks && index < row.count; ++index) {
      if (!marks[row.labels[index]]) continue;
      const distance = step ? (row.starts[index] - from) * step : row.starts[index] - row.ends[index];
      if ((step && distance <= 0) || distance >= least) continue;
      least = distance;
      best = {row, index};
    }
  }
  return best;
}

function countEvents(run, wanted) {
  let count = 0;
  for (const row of run.rows) {
    const marks = marksFor(row, wanted);
    for (let index = 0; marks && index < row.count; ++index) count += marks[row.labels[index]];
  }
  return count;
}

/** The frame of the main stream that has this number, or the next one that the page has. */
function findFrame(run, number) {
  const row = run.rows.find(each => each.track.isMain && each.content === 'numbered');
  return row && {row, index: Math.min(firstFrom(row.amounts, number), row.count - 1)};
}

/** A row with only those frames of the main stream. */
function rowOfFrames(run, numbers) {
  const row = findFrame(run, 0)?.row;
  if (!row) return undefined;
  const places = [...row.amounts.keys()].filter(index => numbers.has(row.amounts[index]));
  const columns = ['starts', 'ends', 'labels', 'amounts'].map(name => [name, places.map(index => row[name][index])]);
  return {...row, ...Object.fromEntries(columns), count: places.length};
}
