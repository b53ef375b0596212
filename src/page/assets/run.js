// Puts a run's page together, with the distribution of its frame times, its memory and its sensors.

function addHistogram(parent) {
  const {low, high, log, counts, marks} = data.histogram;
  const [card] = addCard(parent, 'Distribution of frame times');
  addChart(card, 'How many frames took how long', (svg, width) => {
    svg.setAttribute('height', 190);
    const x = scale(low, high, 56, width - 10, log);
    const y = scale(0, Math.max(...counts), 168, 42);
    drawYAxis(svg, x, y, y.ticks(32).filter(Number.isInteger), grouped);
    drawXAxis(svg, x, y.from, x.ticks(70), tick => duration(tick, 4));
    const bar = (x.to - x.from) / counts.length;
    counts.forEach((count, at) => {
      if (!count) return;
      // A single frame among a million still shows.
      const left = x.from + at * bar, height = Math.max(2, y.from - y(count));
      draw(svg, 'rect', {
        class: 'solid',
        style: colour('cpu'),
        x: left + 0.5,
        y: y.from - height,
        width: Math.max(1, bar - 1),
        height
      });
      explain(
          draw(svg, 'rect', {fill: 'transparent', x: left, y: y.to, width: bar, height: y.from - y.to}),
          `${duration(x.valueAt(left))} to ${duration(x.valueAt(left + bar))}\n${grouped(count)} of ${
              grouped(data.frames.count)} frames`);
    });
    ['median', 'P95', 'P99'].forEach((name, at) => {
      const left = x(marks[name]), isLate = left > width - 110;
      draw(svg, 'line', {class: 'mark', x1: left, x2: left, y1: 2 + 13 * at, y2: y.from});
      draw(
          svg, 'text', {x: left + (isLate ? -4 : 4), y: 10 + 13 * at, 'text-anchor': isLate ? 'end' : 'start'},
          `${name} ${duration(marks[name])}`);
    });
  });
}

/** Each line has a strip and a scale of its own, since resident memory would flatten the rest, and units differ. */
function addStrips(parent, title, {begin, end, step, lines}) {
  const amount = (line, value) => line.unit ? `${digits(value, 4)} ${line.unit}` : bytes(value);
  const [card, head] = addCard(parent, title);
  add(head, 'span', {class: 'note'}, 'Each from 0 to its peak');
  addChart(card, `${title} over time`, (svg, width) => {
    const strip = Math.max(30, 168 / lines.length);
    svg.setAttribute('height', strip * lines.length + 22);
    const x = scale(begin, end, Math.min(180, width / 2.5), width - 10);
    drawXAxis(svg, x, strip * lines.length, x.ticks(70), tick => `${digits(tick, 6)} s`);
    lines.forEach((line, at) => {
      const y = scale(0, line.peak, strip * (at + 1), strip * at + 6);
      const middle = strip * (at + 0.5) + 3;
      drawLabel(svg, line.name, 0, middle - 3, x.from - 4, {class: 'label'});
      draw(svg, 'text', {x: 0, y: middle + 10}, `peak ${amount(line, line.peak)}`);
      const steps = line.points.map(([place, peak, last]) => `H${x(begin + place * step)}V${y(peak)}V${y(last)}`);
      const outline = `M${x(begin + line.points[0][0] * step)} ${y.from}${steps.join('')}H${x.to}`;
      draw(svg, 'line', {class: 'grid', x1: x.from, x2: x.to, y1: y.from, y2: y.from});
      draw(svg, 'path', {class: 'band', style: colour(`line-${at % 6}`), d: `${outline}V${y.from}Z`});
      draw(svg, 'path', {class: 'line', style: colour(`line-${at % 6}`), d: outline});
    });
    explain(svg, event => {
      const time = Math.min(end, Math.max(begin, x.valueAt(pointerIn(svg, event)[0])));
      const levels = lines.map(line => {
        const point = line.points.filter(([place]) => begin + place * step <= time).pop();
        return `${line.name}: ${point ? amount(line, point[2]) : 'n/a'}`;
      });
      return [`At ${digits(time, 4)} s`, ...levels].join('\n');
    });
  });
}

function addFrames() {
  const slow = slowFrames();
  const ranked = [...slow].sort((a, b) => b.time - a.time);
  const open = frame => {
    mark(frame);
    showFrame(frame, ranked, open);
    addFrameFlame(frame.frame);
    timeline?.goToFrame(frame.frame);
  };
  const mark = addFrameChart(slow, open, number => {
    timeline?.goToFrame(number);
    document.getElementById('timeline').scrollIntoView();
  });
  if (ranked.length) {
    open(ranked[0]);
  } else if (data.timelines) {
    showSlowestFrame();
  }

  const byNumber = new Map(slow.map(frame => [frame.frame, frame]));
  for (const row of document.querySelectorAll('#frame_slow tbody tr')) {
    const frame = row.cells[0].textContent === data.frames.stream && byNumber.get(Number(row.cells[1].textContent));
    if (!frame) continue;
    row.classList.add('opens');
    row.addEventListener('click', () => {
      open(frame);
      document.getElementById('frames').scrollIntoView();
    });
  }
  addHistogram(document.getElementById('charts'));
}

if (data.frames) addFrames();
if (data.timeline) setTimeout(() => addWholeTimeline(data.frames ? slowFrames() : []));
addRunFlame('CPU time of all threads');
if (data.memory.lines.length) addStrips(document.getElementById('charts'), 'Memory', data.memory);
if (data.sensors.lines.length) addStrips(document.getElementById('charts'), 'Sensors', data.sensors);
