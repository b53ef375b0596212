// What the timeline says in words: of one event, of a range of time, and of what it has left out.

function stackOfSample(run, node) {
  const functions = [];
  for (let at = node; at >= 0; at = run.nodes[at][0]) functions.push(run.functions[run.nodes[at][1]]);
  return functions;
}

function amountIn(row, value) {
  return row.track.kind === 'bytes' ? bytes(value) : digits(value, 6);
}

function describeEvent(run, {row, index}) {
  const start = row.starts[index], length = row.ends[index] - start, amount = row.amounts[index];
  const lines = [nameOfEvent(run, row, index)];
  if (row.content === 'values') lines[0] += `: ${amountIn(row, amount)}`;
  if (row.content === 'samples')
    lines.push(...stackOfSample(run, row.labels[index]).slice(1, 12).map(([name]) => `in ${name}`));
  if (row.content === 'numbered' && run.labels[row.labels[index]][1] !== 'frame') lines[0] += `, frame ${amount}`;
  lines.push(`${length ? `${duration(length, 4)}, from` : 'At'} ${clockTime(run, start, 1000)}, on ${row.group.name}`);
  const others = row.others?.[index];
  if (others) {
    const time = row.content === 'slices' ? `, which took ${duration(amount)}` : '';
    lines.push(`It stands for ${grouped(others)} more that the page has no room for${time}.`);
  }
  return lines.join('\n');
}

/** Those that begin in an event on a thread, and those that end where it does. On a GPU, they end where it begins. */
function arrowsOf(run, {row: own, index: at}) {
  const start = own.starts[at], end = own.ends[at], target = own.track.content === 'gpu' ? start : end, found = [];
  for (const row of own.content === 'slices' ? run.arrows : []) {
    if (row.from === own.group) {
      const first = firstFrom(row.starts, start), last = Math.min(firstFrom(row.starts, end + 1), first + mostArrows);
      for (let index = first; index < last; ++index) found.push({row, index, isChosen: true});
    }
    const index = row.track === own.group ? row.ends.indexOf(target) : -1;
    if (index >= 0) found.push({row, index, isChosen: true, isIncoming: true});
  }
  return found;
}

function showEvent(parent, run, chosen, arrows) {
  parent.replaceChildren();
  const lines = arrows.slice(0, 5).map(({row, index, isIncoming}) => {
    const delay = duration(row.ends[index] - row.starts[index]), isLaunch = row.track.content === 'gpu';
    return isIncoming ? `${isLaunch ? 'Issued' : 'Woken'} by ${row.from.name}, ${delay} before.` :
                        `${isLaunch ? 'Issues work that starts on' : 'Wakes'} ${row.track.name}, ${delay} later.`;
  });
  add(parent, 'p', {class: 'event'}, [describeEvent(run, chosen), ...lines].join('\n'));
}

/** By name, the count of the slices in the range and their time inside it. */
function sumRange(run, {from, to, groups}) {
  const counts = new Float64Array(run.labels.length), times = new Float64Array(run.labels.length);
  let others = 0;
  for (const row of groups.flatMap(group => group.rows).filter(hasLabels)) {
    for (let index = firstFrom(row.ends, from); index < row.count && row.starts[index] < to; ++index) {
      if (row.ends[index] === from && row.starts[index] < from) continue;
      ++counts[row.labels[index]];
      times[row.labels[index]] += Math.min(to, row.ends[index]) - Math.max(from, row.starts[index]);
      if (row.others) others += row.others[index];
    }
  }
  const sums = run.labels.map(([name, kind], at) => ({name, kind, count: counts[at], time: times[at]}));
  return [sums.filter(sum => sum.count).sort((a, b) => b.time - a.time), others];
}

/** The stack samples in the range, as addFlame takes them. */
function flameOfRange(run, {from, to, groups}) {
  const times = new Float64Array(run.nodes.length), callees = new Map([[-1, []]]);
  let total = 0;
  for (const row of groups.flatMap(group => group.rows).filter(each => each.content === 'samples')) {
    for (let index = firstFrom(row.starts, from); index < row.count && row.starts[index] < to; ++index) {
      times[row.labels[index]] += row.amounts[index];
      total += row.amounts[index];
    }
  }
  // A node comes after its caller.
  for (let node = times.length; node-- > 0;) {
    const [caller] = run.nodes[node];
    if (caller >= 0) times[caller] += times[node];
    if (times[node] <= total / 5000) continue;
    if (!callees.has(caller)) callees.set(caller, []);
    callees.get(caller).push(node);
  }
  const nodes = [];
  for (const left = [[-1, 0]]; left.length;) {
    const [node, depth] = left.pop();
    nodes.push(node < 0 ? [0, 0, total, 0] : [depth, run.nodes[node][1], times[node], 0]);
    for (const callee of (callees.get(node) ?? []).sort((a, b) => times[a] - times[b])) left.push([callee, depth + 1]);
  }
  return nodes;
}

function showRange(parent, run, range) {
  parent.replaceChildren();
  const [sums, others] = sumRange(run, range), length = range.to - range.from, {groups} = range;
  const where = groups.length === run.groups.length ? 'all tracks' :
      groups.length === 1                           ? groups[0].name :
                                                      `${groups.length} tracks`;
  add(parent, 'h3', {}, `${duration(length, 4)} from ${clockTime(run, range.from, length / 100)}, on ${where}`);
  if (others)
    add(parent, 'p', {class: 'note'}, `The sums lack ${grouped(others)} shorter events that the page has no room for.`);
  const table = add(add(parent, 'div', {class: 'scroll'}), 'table'), head = add(add(table, 'thead'), 'tr'),
        body = add(table, 'tbody');
  for (const title of ['Name', 'Count', 'Time', 'Share of the range (%)'])
    add(head, 'th', title === 'Name' ? {class: 't'} : {}, title);
  const suffixes = {thread_state: ' (state)', gpu: ' (GPU)', path: ' (critical path)'};
  for (const {name, kind, count, time} of sums.slice(0, 100)) {
    const line = add(body, 'tr');
    add(line, 'td', {class: 't'}, name + (suffixes[kind] ?? ''));
    for (const text of [grouped(count), duration(time, 4), (100 * time / length).toFixed(1)]) add(line, 'td', {}, text);
  }
  const flame = flameOfRange(run, range);
  if (!flame[0][2]) return;
  add(parent, 'h3', {}, 'CPU time in the range');
  addFlame(parent, flame, undefined, run.functions);
}

function addTimelineLimits(card, run) {
  const notes = [];
  if (run.slice) {
    notes.push(`The page has room for ${grouped(run.kept)} of ${grouped(run.events)} events.`);
    if (run.whole.length) notes.push('It has all of them around the slowest frames, where the axis has a green line.');
    notes.push(`${run.whole.length ? 'Elsewhere, each' : 'Each'} row has the longest of every ${duration(run.slice)}.`);
  }
  if (run.threadsLeftOut) notes.push(`The ${grouped(run.threadsLeftOut)} threads with the fewest events are left out.`);
  if (run.eventsLeftOut)
    notes.push(`${grouped(run.eventsLeftOut)} events are left out, since there are too many tracks.`);
  if (!notes.length) return;
  const note =
      add(card, 'p', {class: 'note', id: 'thinned'},
          `${notes.join(' ')} For all of a part, add --frames, --filter-time or --thread to `);
  add(note, 'code', {}, `frametap report ${data.input}`);
}
