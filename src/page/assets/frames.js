// The chart of frame, CPU and GPU time over the run. A drag zooms, and a click opens a slow frame.

/** The slow frames in order. */
function slowFrames() {
  const {gaps, times, causes, names, details, functions} = data.slow;
  let frame = 0;
  return gaps.map((gap, at) => {
    frame += gap;
    return {
      frame,
      time: times[at] * data.frames.unit,
      cause: names[causes[at] - 1],
      detail: details[frame],
      function: functions[frame]
    };
  });
}

/** Joins the groups of frames that fall on one pixel. Each column keeps its highest value, and that one's frame. */
function columnsOf(series, view, x) {
  const {first, step, unit} = data.frames;
  const columns = [];
  const end = Math.min(series.high.length - 1, Math.floor((view.to - first) / step));
  for (let group = Math.max(0, Math.floor((view.from - first) / step)); group <= end; ++group) {
    const frame = first + group * step + (step > 1 ? series.peak[group] : 0);
    const place = Math.min(x.to, Math.max(x.from, x(frame)));
    const last = columns[columns.length - 1];
    if (series.high[group] < 0) {
      if (last) last.endsRun = true;
      continue;
    }
    const [low, mean, high] = ['low', 'mean', 'high'].map(part => (series[part] || series.high)[group] * unit);
    if (!last || Math.floor(place) !== Math.floor(last.place)) {
      columns.push({place, low, high, frame, sum: mean, count: 1, frames: step});
      continue;
    }
    if (high > last.high) Object.assign(last, {high, frame});
    Object.assign(last, {
      low: Math.min(last.low, low),
      sum: last.sum + mean,
      count: last.count + 1,
      frames: last.frames + step,
      endsRun: false
    });
  }
  return columns;
}

function drawSeries(svg, columns, y, name) {
  let line = '', band = '', run = [];
  for (const column of columns) {
    run.push(column);
    if (!column.endsRun && column !== columns[columns.length - 1]) continue;
    const points = (list, value) => list.map(each => `${each.place.toFixed(1)} ${y(value(each)).toFixed(1)}`).join('L');
    line += `M${points(run, each => each.sum / each.count)}${run.length === 1 ? 'm-1.5 0h3' : ''}`;
    band += `M${points(run, each => each.high)}L${points([...run].reverse(), each => each.low)}Z`;
    run = [];
  }
  if (columns.some(column => column.frames > 1)) draw(svg, 'path', {class: 'band', d: band, style: colour(name)});
  draw(svg, 'path', {class: 'line', d: line, style: colour(name)});
}

function nearest(list, distance) {
  return list.reduce((best, each) => !best || distance(each) < distance(best) ? each : best, undefined);
}

/**
 * Returns a function that marks a slow frame as the chosen one. `open` is called with one that was clicked, and `goTo`
 * with the number of any other.
 */
function addFrameChart(slow, open, goTo) {
  const {first, count, step, median} = data.frames;
  const whole = {from: first, to: first + count - 1};
  let view = whole, chosen, marker;
  const [card, head] = addCard(document.getElementById('frames'), 'Frame times');
  const lines =
      [['time', 'Frame', 'frame'], ['cpu', 'CPU', 'cpu'], ['gpu', 'GPU', 'gpu']].filter(([key, label, name]) => {
        add(head, 'span', {class: 'key', style: colour(data.frames[key] ? name : 'idle')},
            data.frames[key] ? label : `${label} n/a`);
        return data.frames[key];
      });
  if (slow.length) add(head, 'span', {class: 'key', style: colour('slow')}, 'Slow frame');
  const logLabel = add(head, 'label');
  const log = add(logLabel, 'input', {type: 'checkbox'});
  logLabel.append(' Log scale');
  log.checked = data.histogram.log;
  const reset = add(head, 'button', {}, 'Whole run');

  const repaint = addChart(card, 'Frame, CPU and GPU time for each frame', (svg, width) => {
    svg.setAttribute('height', 216);
    reset.disabled = view === whole;
    const x = scale(view.from, view.to, 56, width - 10);
    const columns = lines.map(([key]) => columnsOf(data.frames[key], view, x));
    const high = Math.max(1, ...columns.flat().map(column => column.high));
    const low = Math.max(median / 100, Math.min(...columns.flat().map(column => column.low)), 1);
    const y =
        log.checked ? scale(Math.min(low / 1.2, high / 2), high * 1.25, 194, 6, true) : scale(0, high * 1.06, 194, 6);
    drawYAxis(svg, x, y, y.ticks(26), duration);
    drawXAxis(svg, x, y.from, x.ticks(90).filter(Number.isInteger), grouped);
    for (let at = lines.length; at-- > 0;) drawSeries(svg, columns[at], y, lines[at][2]);

    // Of the slow frames that would be drawn on each other, the slowest is.
    const marks = new Map();
    for (const frame of slow) {
      if (frame.frame < view.from || frame.frame > view.to) continue;
      const cell = `${Math.floor(x(frame.frame) / 4)} ${Math.floor(y(frame.time) / 12)}`;
      if (!marks.has(cell) || marks.get(cell).time < frame.time) marks.set(cell, frame);
    }
    const centre = frame => ({cx: x(frame.frame), cy: y(frame.time)});
    for (const frame of marks.values())
      draw(svg, 'circle', {class: 'slow', r: marks.size > 150 ? 2.5 : 4, 'data-frame': frame.frame, ...centre(frame)});
    const ring = draw(svg, 'g');
    marker = () => {
      ring.replaceChildren();
      if (chosen && chosen.frame >= view.from && chosen.frame <= view.to)
        draw(ring, 'circle', {class: 'chosen', r: 7, ...centre(chosen)});
    };
    marker();

    const markAt = event => {
      const [left, top] = pointerIn(svg, event);
      const distance = frame => Math.hypot(x(frame.frame) - left, y(frame.time) - top);
      const found = nearest([...marks.values()], distance);
      return found && distance(found) < 12 ? found : undefined;
    };
    explain(svg, event => {
      const frame = markAt(event);
      if (frame) return `Frame ${grouped(frame.frame)}: ${duration(frame.time, 4)}\n${frame.cause || 'Slow'}`;
      const [left] = pointerIn(svg, event);
      const at = nearest(columns[0], column => Math.abs(column.place - left));
      return lines
          .map(([, label], line) => {
            const column = columns[line].find(
                each => Math.abs(each.place - at.place) < Math.max(1, x(first + step - 1) - x(first)));
            const title = line > 0 ?
                label :
                `${at.frames > 1 ? `Slowest of ${grouped(at.frames)}, frame` : label} ${grouped(at.frame)}`;
            return `${title}: ${column ? duration(column.high, 4) : 'n/a'}`;
          })
          .join('\n');
    });

    let start, brush;
    svg.addEventListener('pointerdown', event => {
      [start] = pointerIn(svg, event);
      brush = draw(svg, 'rect', {class: 'brush', y: y.to, height: y.from - y.to});
      svg.setPointerCapture(event.pointerId);
    });
    svg.addEventListener('pointermove', event => {
      const [left] = pointerIn(svg, event);
      if (brush) fill(brush, svg, {x: Math.min(start, left), width: Math.abs(left - start)});
    });
    svg.addEventListener('pointerup', event => {
      if (!brush) return;
      const [left] = pointerIn(svg, event);
      brush.remove();
      brush = undefined;
      if (Math.abs(left - start) < 6)
        return markAt(event) ? open(markAt(event)) :
                               goTo(nearest(columns[0], column => Math.abs(column.place - left)).frame);
      const from = Math.max(whole.from, Math.min(Math.floor(x.valueAt(Math.min(start, left))), whole.to - 4 * step));
      view = {from, to: Math.min(whole.to, Math.max(Math.ceil(x.valueAt(Math.max(start, left))), from + 4 * step))};
      tip.hidden = true;
      repaint();
    });
  });
  log.addEventListener('change', repaint);
  reset.addEventListener('click', () => {
    view = whole;
    repaint();
  });

  const notes = [`The frames of ${data.frames.stream}. Drag to zoom, and click a frame to open it.`];
  if (count > 1000)
    notes.push(
        'Where frames share a pixel, the line is their mean and the band reaches from the fastest to the slowest.');
  if (step > 1) notes.push(`Zooming ends at ${grouped(step)} frames to a point, except for slow ones.`);
  if (data.slow.count > slow.length) notes.push(`The ${grouped(slow.length)} slowest are marked.`);
  add(card, 'p', {class: 'note'}, notes.join(' '));
  return frame => {
    chosen = frame;
    marker();
  };
}
