// One slow frame: its cause, and its timeline above that of a typical frame.

const sliceHeight = 17;
const sliceColours = {
  api: 'api',
  os: 'os',
  zone: 'zone',
  gpu: 'on-gpu',
  path: 'path'
};

/** Gives each slice the first depth at which the one before has ended, below all that are around it. */
function stacked(slices) {
  const ends = [];
  return [...slices].sort((a, b) => a[0] - b[0] || b[1] - a[1]).map(([start, length, name]) => {
    while (ends.length && ends[ends.length - 1] <= start) ends.pop();
    return {start, length, name, depth: ends.push(start + length) - 1};
  });
}

function isCause(name, cause) {
  const [text] = data.timelines.names[name];
  return cause !== undefined && (text === cause || text.endsWith(`:${cause}`));
}

/** Of a deep stack, the outermost levels and those around the cause. Returns them, and how many are left out. */
function shownLevels(slices, cause) {
  const outer = 4, inner = 12, levels = Math.max(0, ...slices.map(slice => slice.depth + 1));
  if (levels <= outer + inner) return [slices, 0];
  const causes = slices.filter(slice => isCause(slice.name, cause)).sort((a, b) => b.length - a.length);
  const from = Math.max(outer, Math.min(levels, causes.length ? causes[0].depth + 4 : 0) - inner);
  const shown = slices.filter(({depth}) => depth < outer || (depth >= from && depth < from + inner));
  for (const slice of shown) slice.depth -= slice.depth < outer ? 0 : from - outer;
  return [shown, levels - outer - inner];
}

/** Returns where the next row goes. */
function drawRow(svg, row, timeline, x, top, cause) {
  const [slices, hidden] = shownLevels(stacked(row.slices), cause);
  if (hidden) drawLabel(svg, `${hidden} more levels not drawn`, 0, top + 12 + 4 * sliceHeight, x.from);
  drawLabel(svg, row.title, 0, top + 12, x.from - 8);
  for (const {start, length, name, depth} of slices) {
    const [text, kind] = data.timelines.names[name];
    const left = x(Math.max(start, 0)), width = Math.max(1, x(Math.min(start + length, timeline.length)) - left);
    const y = top + depth * sliceHeight;
    const box = {
      class: isCause(name, kind === 'path' ? timeline.guilty : cause) ? 'slice cause' : 'slice',
      style: colour(sliceColours[kind]),
      x: left,
      y,
      width,
      height: sliceHeight - 1,
      rx: 2
    };
    explain(draw(svg, 'rect', box), `${text}\n${duration(length, 4)}, from ${duration(start)}`);
    const whole = `${text} · ${duration(length)}`;
    drawLabel(svg, whole.length * 6.6 < width - 8 ? whole : text, left + 4, y + 12, width - 8, {class: 'label'});
  }
  top += sliceHeight * Math.max(row.short.length ? 0 : 1, ...slices.map(slice => slice.depth + 1));
  const part = timeline.length / data.timelines.parts;
  for (const [place, time, count] of row.short) {
    const box = {
      class: 'solid',
      style: colour('soft'),
      x: x(place * part),
      y: top + 2,
      width: Math.max(1, x(part) - x(0)),
      height: 8,
      opacity: Math.min(1, 0.25 + time / part)
    };
    explain(draw(svg, 'rect', box), `${grouped(count)} too short to draw, ${duration(time)} in all`);
  }
  return top + (row.short.length ? (slices.length ? 11 : sliceHeight) : 0) + 3;
}

/** Only the totals of a stretch are known, so its states are stacked and not put in order. */
function drawStates(svg, states, x, top) {
  drawLabel(svg, 'Thread state', 0, top + 10, x.from - 8);
  const kinds = [['Running', 'cpu'], ['Waiting for a CPU', 'slow'], ['Blocked', 'idle']];
  for (const [start, ...times] of states) {
    const length = times[0] + times[1] + times[2];
    const stretch = draw(svg, 'g');
    explain(stretch, kinds.map(([label], at) => times[at] ? `${label}: ${duration(times[at])}\n` : '').join('').trim());
    let y = top + 12;
    times.forEach((time, at) => {
      const height = 12 * time / length;
      y -= height;
      if (time)
        draw(
            stretch, 'rect',
            {class: 'solid', style: colour(kinds[at][1]), x: x(start), y, width: x(length) - x(0), height});
    });
  }
  return top + 16;
}

function drawTimeline(svg, timeline, x, top, cause) {
  timeline.rows.forEach((row, at) => {
    top = drawRow(svg, row, timeline, x, top, cause);
    if (at === 0 && timeline.states.length) top = drawStates(svg, timeline.states, x, top);
  });
  return top;
}

function addTimelines(card, number, cause) {
  const {frames, typical} = data.timelines;
  addChart(card, `The timeline of frame ${number}`, (svg, width) => {
    const x = scale(0, Math.max(frames[number].length, frames[typical].length), Math.min(170, width / 4), width - 4);
    let top = drawTimeline(svg, frames[number], x, 4, cause);
    if (number !== typical) {
      draw(svg, 'line', {class: 'grid', x1: 0, x2: width, y1: top + 3, y2: top + 3});
      draw(
          svg, 'text', {class: 'label', x: 0, y: top + 19},
          `A typical frame, to the same scale: frame ${grouped(typical)}, ${duration(frames[typical].length)}`);
      top = drawTimeline(svg, frames[typical], x, top + 26);
    }
    drawXAxis(svg, x, top, x.ticks(90), duration);
    svg.setAttribute('height', top + 20);
  });
}

function addTimelineKeys(head) {
  const keys = {
    'api': 'Driver',
    'os': 'OS',
    'zone': 'Range',
    'on-gpu': 'GPU',
    'cpu': 'Running',
    'slow': 'Waiting for a CPU',
    'idle': 'Blocked'
  };
  for (const [name, label] of Object.entries(keys)) add(head, 'span', {class: 'key', style: colour(name)}, label);
}

/** `ranked` has the slow frames, slowest first. */
function showFrame(frame, ranked, open) {
  const section = document.getElementById('frame');
  section.replaceChildren();
  const rank = ranked.indexOf(frame);
  const times = digits(frame.time / data.frames.median, 2);
  const [card, head] =
      addCard(section, `Frame ${grouped(frame.frame)}: ${duration(frame.time)}, ${times} × the median`);
  const hasTimeline = data.timelines && data.timelines.frames[frame.frame];
  if (hasTimeline) addTimelineKeys(head);
  add(head, 'span', {class: 'note'}, `${grouped(rank + 1)} of ${grouped(data.slow.count)}`);
  const buttons = add(head, 'span');
  for (const [label, other] of [['‹ Slower', ranked[rank - 1]], ['Next ›', ranked[rank + 1]]]) {
    add(buttons, 'button', other ? {} : {disabled: ''}, label).addEventListener('click', () => open(other));
    buttons.append(' ');
  }
  if (frame.function) add(add(card, 'p', {id: 'function'}, 'Function: '), 'b', {}, frame.function);
  const line = add(card, 'p', {id: 'cause'});
  if (frame.cause) line.append('Cause: ', add(line, 'b', {}, frame.cause), frame.detail ? ` (${frame.detail})` : '');
  if (hasTimeline) return addTimelines(card, frame.frame, frame.cause);
  if (!data.timelines)
    return add(card, 'p', {class: 'note'}, 'The file has no calls or zones, so the cause is not known.');
  const note =
      add(card, 'p', {class: 'note'}, 'The page has room for the timelines of only the slowest frames. For this one: ');
  const around = `${Math.max(1, frame.frame - 20)}:${frame.frame + 20}`;
  add(note, 'code', {}, `frametap report --frames ${around} -o frame-${frame.frame}.html ${data.input}`);
}

function showSlowestFrame() {
  const {slowest, frames} = data.timelines;
  const title = `No frame stands out. The slowest is frame ${grouped(slowest)}: ${duration(frames[slowest].length)}`;
  const [card, head] = addCard(document.getElementById('frame'), title);
  addTimelineKeys(head);
  addTimelines(card, slowest);
}
