// A comparison's charts: each change with its interval, and the trend over the inputs.

const toneColours = {
  slower: 'slow',
  faster: 'gpu',
  same: 'soft',
  inconclusive: 'doubt'
};

function percent(value) {
  return `${value > 0 ? '+' : ''}${
      value.toLocaleString('en-US', {minimumFractionDigits: 1, maximumFractionDigits: 1})}%`;
}

function addChanges(title, rows, note) {
  const [card] = addCard(document.getElementById('changes'), title);
  const table = add(add(card, 'div', {class: 'sideways'}), 'table', {class: 'forest'});
  // One wild interval must not flatten the others, so the scale follows the estimates and an arrow marks the rest.
  const changes = rows.map(row => row.change).filter(Number.isFinite);
  const reach = 2 * Math.max(1.5 * data.threshold, ...changes.map(Math.abs).map(size => Math.min(size, 100)));
  const ends = rows.flatMap(row => row.interval || []).filter(Number.isFinite).concat(changes);
  const low = Math.max(-reach, Math.min(-1.5 * data.threshold, ...ends));
  const high = Math.min(reach, Math.max(1.5 * data.threshold, ...ends));
  const scaleFor = width => scale(low, high, 14, width - 14);

  const head = add(add(table, 'thead'), 'tr');
  for (const heading of ['', 'Reference', 'New', 'Change', '95% interval']) add(head, 'th', {}, heading);
  const axis = add(head, 'th', {class: 'plot'});
  add(head, 'th', {class: 't'}, 'Verdict');
  const body = add(table, 'tbody');
  for (const row of rows) {
    const line = add(body, 'tr', {class: row.tone});
    const hasChange = Number.isFinite(row.change), hasInterval = row.interval && row.interval.every(Number.isFinite);
    add(line, 'td', {class: 't', title: row.name}, row.name);
    for (const text
             of [row.ref, row.new, hasChange ? percent(row.change) : 'n/a',
                 hasInterval ? row.interval.map(percent).join(' to ') : 'n/a']) {
      add(line, 'td', {}, text);
    }
    const plot = add(line, 'td', {class: 'plot'});
    add(line, 'td', {class: 't verdict'}, row.verdict);
    addChart(plot, `The change in ${row.name}`, (svg, width) => {
      fill(svg, svg.parentNode, {height: 24, style: colour(toneColours[row.tone])});
      const x = scaleFor(width), within = value => x(Math.min(high, Math.max(low, value)));
      draw(
          svg, 'rect',
          {class: 'harmless', x: x(-data.threshold), width: x(data.threshold) - x(-data.threshold), height: 24});
      draw(svg, 'line', {class: 'mark', x1: x(0), x2: x(0), y2: 24});
      if (hasInterval)
        draw(svg, 'line', {
          class: 'interval',
          x1: within(row.interval[0]),
          x2: within(row.interval[1]),
          y1: 12,
          y2: 12,
          opacity: 0.6
        });
      if (hasChange && row.change >= low && row.change <= high)
        draw(svg, 'circle', {class: 'solid', cx: x(row.change), cy: 12, r: 4.5});
      const [least, most] = hasInterval ? row.interval : [row.change, row.change];
      if (least < low) draw(svg, 'path', {class: 'solid', d: `M${x.from - 9} 12l9 -5v10z`});
      if (most > high) draw(svg, 'path', {class: 'solid', d: `M${x.to + 9} 12l-9 -5v10z`});
    });
  }
  addChart(axis, 'Change in percent', (svg, width) => {
    svg.setAttribute('height', 22);
    const x = scaleFor(width);
    drawXAxis(svg, x, 0, x.ticks(70), tick => `${tick > 0 ? '+' : ''}${digits(tick)}%`);
  });
  add(card, 'p', {class: 'note'}, note);
}

function addTrend(parent, trend) {
  const box = add(parent, 'div');
  add(box, 'h3', {}, trend.unit ? `${trend.name} (${trend.unit})` : trend.name);
  addChart(box, `${trend.name} for each input`, (svg, width) => {
    svg.setAttribute('height', 140);
    const values = [...trend.typical, ...trend.runs.flat()].filter(Number.isFinite);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    // A change of a thousandth must not look like a cliff.
    const margin = Math.max(0.12 * (most - least), most * data.threshold / 100) || 1;
    const x = scale(-0.5, data.sides.length - 0.5, 50, width - 4);
    const y = scale(Math.max(0, least - margin), most + margin, 118, 6);
    drawYAxis(svg, x, y, y.ticks(24), tick => digits(tick, 5));
    const every = Math.ceil(60 / (x(1) - x(0))), room = Math.floor(every * (x(1) - x(0)) / 7);
    const points = [];
    data.sides.forEach((side, at) => {
      if ((data.sides.length - 1 - at) % every === 0) {
        draw(
            svg, 'text', {x: x(at), y: y.from + 16, 'text-anchor': 'middle'},
            side.length > room ? `…${side.slice(1 - room)}` : side);
      }
      const runs = trend.runs[at] || [], spread = Math.min(36, (x(1) - x(0)) / 2);
      runs.forEach((value, run) => {
        const cx = x(at) + spread * ((run + 0.5) / runs.length - 0.5);
        explain(
            draw(svg, 'circle', {class: 'faint', style: colour('cpu'), cx, cy: y(value), r: 3}),
            `${side}, run ${run + 1}: ${digits(value, 4)} ${trend.unit}`);
      });
      if (!Number.isFinite(trend.typical[at])) return;
      points.push(`${x(at)} ${y(trend.typical[at])}`);
      explain(
          draw(svg, 'circle', {class: 'solid', style: colour('frame'), cx: x(at), cy: y(trend.typical[at]), r: 4}),
          `${side}: ${digits(trend.typical[at], 4)} ${trend.unit}`);
    });
    if (points.length > 1) draw(svg, 'path', {class: 'line', style: colour('frame'), d: `M${points.join('L')}`});
  });
}

const shadeNote = `The dot is the change and the bar its 95% interval. The shade is the threshold of ${
    digits(data.threshold)}% either way.`;
if (data.changes.metrics.length) addChanges('What changed', data.changes.metrics, shadeNote);
if (data.changes.zones.length) {
  addChanges(
      `Zones and calls that moved most, in ${data.changes.zoneScale}`, data.changes.zones,
      data.changes.metrics.length ? 'Real changes come first. The tables have the other zones.' : shadeNote);
}
if (data.changes.functions.length)
  addChanges('Functions that moved most, in CPU time', data.changes.functions, 'Real changes come first.');
addRunFlame(`CPU time of the new side${data.flames?.byFrame ? ', a frame' : ''}`, 'in the reference');
if (data.trends.length) {
  const [card, head] = addCard(document.getElementById('trend'), 'Trend');
  add(head, 'span', {class: 'key', style: colour('frame')}, 'Typical run');
  add(head, 'span', {class: 'key', style: colour('cpu')}, 'Each run');
  const multiples = add(card, 'div', {class: 'multiples'});
  for (const trend of data.trends) addTrend(multiples, trend);
}
