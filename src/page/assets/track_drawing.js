// Draws the rows of the timeline that are in view on a canvas. Its cost goes by the pixels, and not by the events.

const titleWidth = 190;
const mostArrows = 80;
const stateColours = {
  'Running': 'cpu',
  'Runnable': 'slow',
  'Mostly running': 'api',
  'Mostly runnable': 'path'
};

function readPalette() {
  const style = getComputedStyle(document.documentElement);
  const names = [
    'card', 'page', 'ink', 'soft', 'rule', 'cpu', 'gpu', 'slow', 'doubt', 'api', 'os', 'zone', 'on-gpu', 'idle', 'path',
    'line-3'
  ];
  return Object.fromEntries(names.map(name => [name, style.getPropertyValue(`--${name}`)]));
}

/** `view` has the canvas's `context`, `width`, `height` and `palette`, the times `from` and `to`, and `scroll`. */
function timeScale(view) {
  return scale(view.from, view.to, titleWidth, view.width);
}

function colourOfEvent(run, view, row, index) {
  if (view.wanted) return marksFor(row, view.wanted)[row.labels[index]] ? 'doubt' : 'rule';
  if (row.content === 'samples') return run.functions[run.nodes[row.labels[index]][1]][2] === 'app' ? 'line-3' : 'soft';
  const [text, kind] = run.labels[row.labels[index]];
  if (kind === 'thread_state') return stateColours[text] ?? 'rule';
  if (kind === 'frame') return row === view.slowFrames ? 'path' : 'idle';
  return sliceColours[kind] ?? 'soft';
}

function paintText(view, text, x, y, room, ink) {
  const most = Math.floor(room / 6.2);
  if (most < 3) return;
  view.context.fillStyle = view.palette[ink];
  view.context.fillText(text.length > most ? `${[...text].slice(0, most - 1).join('')}…` : text, x, y, room);
}

function paintSlices(run, view, row, y) {
  const {context, from, to, width} = view, perPixel = (to - from) / (width - titleWidth);
  // Neighbouring pixels of one colour are filled together.
  let left = 0, right = 0, pending;
  const fillPending = () => {
    if (!pending) return;
    context.fillStyle = view.palette[pending];
    context.fillRect(left, y, right - left, row.height - 1);
    pending = undefined;
  };
  for (let index = firstFrom(row.ends, from); index < row.count && row.starts[index] <= to;) {
    const start = titleWidth + Math.max(0, (row.starts[index] - from) / perPixel);
    const end = titleWidth + Math.min(width, (row.ends[index] - from) / perPixel);
    const colour = colourOfEvent(run, view, row, index), pixel = Math.floor(start);
    if (colour !== pending || pixel > right || end - start >= 3) {
      fillPending();
      left = pixel;
    }
    pending = colour;
    if (end - start < 3) {
      const least = row.starts[index] === row.ends[index] ? 2 : 1;
      right = Math.max(pixel + least, Math.round(end));
      index = firstFrom(row.ends, from + (right - titleWidth) * perPixel, index + 1);
      continue;
    }
    right = Math.round(end) - 1;
    fillPending();
    if (row.height > 10)
      paintText(view, nameOfEvent(run, row, index), start + 3, y + 11, Math.min(end, width) - start - 6, 'ink');
    ++index;
  }
  fillPending();
}

/** A value holds until the next. A pixel that has several shows the highest. */
function paintValues(view, row, y) {
  const {context} = view, x = timeScale(view);
  row.low ??= row.amounts.reduce((least, value) => Math.min(least, value), 0);
  row.high ??= row.amounts.reduce((most, value) => Math.max(most, value), 0);
  const level = scale(row.low, row.high, y + row.height - 1, y + 2);
  let index = firstFrom(row.starts, view.from), held = row.amounts[index - 1] ?? row.low;
  context.beginPath();
  context.moveTo(titleWidth, level.from);
  for (let pixel = titleWidth; pixel < view.width; ++pixel) {
    let highest = held;
    for (const until = x.valueAt(pixel + 1); index < row.count && row.starts[index] < until; ++index) {
      held = row.amounts[index];
      highest = Math.max(highest, held);
    }
    context.lineTo(pixel, level(highest));
    context.lineTo(pixel + 1, level(highest));
  }
  context.lineTo(view.width, level.from);
  context.fillStyle = view.palette.api;
  context.fill();
}

/** Those that begin in view, if they are few, and always those of the chosen event. */
function arrowsInView(run, view) {
  const between = (row, from, to) => [firstFrom(row.starts, from), firstFrom(row.starts, to + 1)];
  const count = run.arrows.map(row => between(row, view.from, view.to)).reduce((sum, [a, b]) => sum + b - a, 0);
  const found = count > mostArrows ? [] : run.arrows.flatMap(row => {
    const [first, last] = between(row, view.from, view.to);
    return Array.from({length: last - first}, (_, at) => ({row, index: first + at}));
  });
  return found.concat(view.chosenArrows ?? []);
}

function paintArrows(run, view) {
  const {context} = view, x = timeScale(view);
  const middleOf = track => (track.firstRow?.top ?? track.top) + 8 + axisHeight - view.scroll;
  const place = time => Math.max(-1e5, Math.min(1e5, x(time)));
  for (const {row, index, isChosen} of arrowsInView(run, view)) {
    const left = place(row.starts[index]), right = place(row.ends[index]), from = middleOf(row.from),
          to = middleOf(row.track);
    context.strokeStyle = context.fillStyle = view.palette[isChosen ? 'slow' : 'soft'];
    context.globalAlpha = isChosen ? 1 : 0.6;
    context.beginPath();
    context.moveTo(left, from);
    context.bezierCurveTo(left + 20, from, right - 24, to, right - 4, to);
    context.stroke();
    context.beginPath();
    context.moveTo(right, to);
    context.lineTo(right - 6, to - 3);
    context.lineTo(right - 6, to + 3);
    context.fill();
  }
  context.globalAlpha = 1;
}

function paintChoice(view) {
  const {context, chosen, range} = view, x = timeScale(view), shift = axisHeight - view.scroll;
  const across = (from, to) => {
    const left = Math.max(0, x(from));
    return [left, Math.max(2, Math.min(view.width + 2, x(to)) - left)];
  };
  if (chosen && chosen.row.ends[chosen.index] >= view.from) {
    const [left, width] = across(chosen.row.starts[chosen.index], chosen.row.ends[chosen.index]);
    context.strokeStyle = view.palette.ink;
    context.strokeRect(left, chosen.row.top + shift - 0.5, width, chosen.row.height);
  }
  if (!range) return;
  const [left, width] = across(range.from, range.to), top = range.groups[0].top;
  context.fillStyle = view.palette.cpu;
  context.globalAlpha = 0.15;
  context.fillRect(left, top + shift, width, range.groups[range.groups.length - 1].bottom - top);
  context.globalAlpha = 1;
}

/** A time on the capture's clock, with enough digits to tell apart two that are `step` apart. */
function clockTime(run, time, step) {
  return `${((time + run.origin) / 1e9).toFixed(Math.max(0, Math.min(9, 9 - Math.floor(Math.log10(step)))))} s`;
}

function paintAxis(run, view) {
  const {context, palette} = view, x = timeScale(view), ticks = x.ticks(130);
  context.fillStyle = palette.card;
  context.fillRect(0, 0, view.width, axisHeight);
  for (const tick of ticks) {
    context.fillStyle = palette.rule;
    context.fillRect(Math.round(x(tick)), 2, 1, axisHeight - 2);
    paintText(view, clockTime(run, tick, ticks[1] - ticks[0] || 1), x(tick) + 4, 13, 120, 'soft');
  }
  context.fillStyle = palette.gpu;
  for (const [from, to] of run.slice ? run.whole : []) {
    const left = Math.max(titleWidth, x(from));
    if (to > view.from && from < view.to)
      context.fillRect(left, axisHeight - 4, Math.max(1, Math.min(view.width, x(to)) - left), 3);
  }
}

function paintTimeline(run, view) {
  const {context, palette, width, height} = view, shift = axisHeight - view.scroll;
  const isInView = (top, bottom) => bottom + shift > axisHeight && top + shift < height;
  const rows = run.rows.filter(row => isInView(row.top, row.top + row.height));
  context.font = '11px system-ui, sans-serif';
  context.fillStyle = palette.card;
  context.fillRect(0, 0, width, height);
  for (const row of rows) {
    if (row.content === 'values') {
      paintValues(view, row, row.top + shift);
    } else {
      paintSlices(run, view, row, row.top + shift);
      // On top of the rest, so that none is lost in a pixel of many frames.
      if (row.top === view.slowFrames?.top) paintSlices(run, view, view.slowFrames, row.top + shift);
    }
  }
  paintArrows(run, view);
  paintChoice(view);

  context.fillStyle = palette.card;
  context.fillRect(0, 0, titleWidth, height);
  context.fillStyle = palette.rule;
  for (const group of run.groups) {
    if (isInView(group.top, group.bottom)) context.fillRect(0, group.top + shift, width, 1);
  }
  for (const {top, text} of run.headings.filter(heading => isInView(heading.top, heading.top + rowHeights.process))) {
    context.fillStyle = palette.rule;
    context.fillRect(0, top + shift, width, rowHeights.process);
    paintText(view, text, 2, top + shift + 14, width, 'ink');
  }
  for (const row of rows)
    paintText(view, row.title, 2, row.top + shift + 11, titleWidth - 6, row === row.group.rows[0] ? 'ink' : 'soft');
  for (const row of rows.filter(each => each.content === 'values'))
    paintText(view, `peak ${amountIn(row, row.high)}`, 2, row.top + shift + 24, titleWidth, 'soft');
  paintAxis(run, view);
}
