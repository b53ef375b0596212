// What all charts share: elements, scales, axes, numbers and the tooltip. Text is only ever set as text.

const data = JSON.parse(document.getElementById('data').textContent);

function fill(node, parent, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

function add(parent, tag, attributes = {}, text = undefined) {
  return fill(document.createElement(tag), parent, attributes, text);
}

let svgNamespace;
function draw(parent, tag, attributes = {}, text = undefined) {
  if (!svgNamespace) {
    const sample = document.createElement('div');
    sample.innerHTML = '<svg></svg>';
    svgNamespace = sample.firstChild.namespaceURI;
  }
  return fill(document.createElementNS(svgNamespace, tag), parent, attributes, text);
}

function colour(name) {
  return `--colour: var(--${name})`;
}

/** Returns a card and the row that holds its title. */
function addCard(parent, title) {
  const card = add(parent, 'div', {class: 'card'});
  const head = add(card, 'div', {class: 'head'});
  add(head, 'h2', {}, title);
  return [card, head];
}

/** Calls `paint(svg, width)` now, and whenever the width changes or the function that it returns is called. */
function addChart(parent, description, paint) {
  const holder = add(parent, 'div');
  let painted = 0;
  const repaint = () => {
    painted = holder.clientWidth;
    holder.replaceChildren();
    paint(draw(holder, 'svg', {width: '100%', role: 'img', 'aria-label': description}), Math.max(painted, 200));
  };
  new ResizeObserver(() => holder.clientWidth !== painted && requestAnimationFrame(repaint)).observe(holder);
  repaint();
  return repaint;
}

function grouped(number) {
  return number.toLocaleString('en-US');
}

function digits(value, count = 3) {
  return value.toLocaleString('en-US', {maximumSignificantDigits: count});
}

function duration(nanoseconds, count = 3) {
  const size = Math.abs(nanoseconds);
  const [unit, name] = size >= 1e9 ? [1e9, 's'] : size >= 1e6 ? [1e6, 'ms'] : size >= 1e3 ? [1e3, 'µs'] : [1, 'ns'];
  return size === 0 ? '0' : `${digits(nanoseconds / unit, count)} ${name}`;
}

function bytes(count) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  return count === 0 ? '0' : `${digits(count / 1024 ** power, 4)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** Maps `low`..`high` to the pixels `from`..`to`. */
function scale(low, high, from, to, isLog = false) {
  const bend = isLog ? Math.log : value => value;
  const span = bend(high) - bend(low) || 1;
  const place = value => from + (to - from) * (bend(isLog ? Math.max(value, low) : value) - bend(low)) / span;
  place.from = from;
  place.to = to;
  place.valueAt = pixel => {
    const value = bend(low) + span * (pixel - from) / (to - from);
    return isLog ? Math.exp(value) : value;
  };
  place.ticks = (spacing, unit = 1) => {
    const room = Math.max(2, Math.abs(to - from) / spacing);
    const ticks = [];
    if (isLog && high / low > 5) {
      const decades = Math.log10(high / low);
      const factors = room / decades >= 3 ? [1, 2, 5] : room / decades >= 2 ? [1, 3] : [1];
      for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades / room / 1.5)) {
        ticks.push(...factors.map(factor => factor * 10 ** power));
      }
      return ticks.filter(tick => tick >= low && tick <= high);
    }
    const least = ((high - low) || 1) / room / unit;
    const step = unit * [1, 2, 5, 10].map(factor => factor * 10 ** Math.floor(Math.log10(least))).find(s => s >= least);
    for (let count = Math.ceil(low / step); count * step <= high && ticks.length < 50; ++count)
      ticks.push(count * step || 0);
    return ticks;
  };
  return place;
}

function drawLabel(svg, text, x, y, room, attributes = {}) {
  const letters = [...text], most = Math.floor(room / 6.6);
  if (most >= 3)
    draw(svg, 'text', {x, y, ...attributes}, letters.length > most ? `${letters.slice(0, most - 1).join('')}…` : text);
}

function drawYAxis(svg, x, y, ticks, label) {
  for (const tick of ticks) {
    draw(svg, 'line', {class: 'grid', x1: x.from, x2: x.to, y1: y(tick), y2: y(tick)});
    draw(svg, 'text', {x: x.from - 6, y: y(tick) + 4, 'text-anchor': 'end'}, label(tick));
  }
}

function drawXAxis(svg, x, base, ticks, label) {
  for (const tick of ticks) {
    draw(svg, 'line', {class: 'grid', x1: x(tick), x2: x(tick), y1: base, y2: base + 4});
    const anchor = x(tick) > x.to - 16 ? 'end' : 'middle';
    draw(svg, 'text', {x: x(tick), y: base + 16, 'text-anchor': anchor}, label(tick));
  }
}

const tip = add(document.body, 'div', {id: 'tip', hidden: ''});

function showTip(event, text) {
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${
      event.clientY + tip.offsetHeight + 20 > innerHeight ? event.clientY - tip.offsetHeight - 8 :
                                                            event.clientY + 16}px`;
}

/** `text` may be a function of the pointer's event. */
function explain(node, text) {
  node.addEventListener('pointermove', event => showTip(event, typeof text === 'function' ? text(event) : text));
  node.addEventListener('pointerleave', () => tip.hidden = true);
  return node;
}

function pointerIn(svg, event) {
  const box = svg.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}
