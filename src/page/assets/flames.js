// Flame graphs, with the callers on top. A click zooms in on a function, and one on a caller zooms out again.

const flameRow = 17;
const ownerColours = {
  app: 'zone',
  library: 'api',
  system: 'idle'
};

/** Gives each node its start, and the place of the first node that is not below it. */
function placedNodes(nodes) {
  const open = [];
  return nodes.map(([depth, name, time, before], at) => {
    while (open.length > depth) open.pop().end = at;
    const caller = open[depth - 1];
    const node = {at, depth, name, time, before, caller, start: caller ? caller.next : 0, end: nodes.length};
    node.next = node.start;
    if (caller) caller.next += time;
    open.push(node);
    return node;
  });
}

/** `against` names what the times are held against. With it, the colour shows the change. */
function addFlame(parent, nodes, against, names = data.flames.names) {
  const placed = placedNodes(nodes), root = placed[0];
  let focus = root;
  const describe = node => {
    const [name, place] = node.depth ? names[node.name] : ['All', ''];
    const share = `${duration(node.time)}, ${digits(100 * node.time / root.time)}% of all`;
    return [place ? `${name} (${place})` : name, share, against ? `${duration(node.before)} ${against}` : '']
        .join('\n')
        .trim();
  };
  const styleOf = node => {
    if (!against) return colour(node.depth ? ownerColours[names[node.name][2]] : 'idle');
    const strength = Math.round(65 * Math.abs(node.time - node.before) / Math.max(node.time, node.before));
    return `--colour: color-mix(in srgb, var(--${node.time > node.before ? 'slow' : 'gpu'}) ${strength}%, var(--rule))`;
  };
  const repaint = addChart(add(parent, 'div', {class: 'flame'}), 'A flame graph', (svg, width) => {
    const x = scale(focus.start, focus.start + focus.time, 0, width);
    const shown = placed.slice(focus.at, focus.end).filter(node => node.time * width / focus.time >= 1);
    for (let caller = focus.caller; caller; caller = caller.caller) shown.push(caller);
    svg.setAttribute('height', flameRow * (1 + Math.max(...shown.map(node => node.depth))));
    for (const node of shown) {
      const left = Math.max(0, x(node.start)), room = Math.min(width, x(node.start + node.time)) - left;
      const y = node.depth * flameRow;
      const box = draw(
          svg, 'rect', {class: 'slice', style: styleOf(node), x: left, y, width: room, height: flameRow - 1, rx: 2});
      explain(box, describe(node)).addEventListener('click', () => {
        focus = node;
        tip.hidden = true;
        repaint();
      });
      drawLabel(
          svg, node.depth ? names[node.name][0] : `All: ${duration(node.time)}`, left + 4, y + 12, room - 8,
          {class: 'label'});
    }
  });
}

function addFlameKeys(head, keys) {
  for (const [name, label] of Object.entries(keys)) add(head, 'span', {class: 'key', style: colour(name)}, label);
}

function addRunFlame(title, against) {
  if (!data.flames || !data.flames.run[0][2]) return;
  const [card, head] = addCard(document.getElementById('flames'), title);
  addFlameKeys(
      head, against ? {slow: 'Grew', gpu: 'Shrank'} : {zone: 'The app', api: 'Libraries', idle: 'Runtime and drivers'});
  addFlame(card, data.flames.run, against);
}

function addFrameFlame(number) {
  if (!data.flames || !data.flames.frames[number]) return;
  const [card, head] = addCard(document.getElementById('frame'), `Where the thread was in frame ${grouped(number)}`);
  addFlameKeys(head, {slow: 'More than in a normal frame', gpu: 'Less'});
  addFlame(card, data.flames.frames[number], 'in a normal frame');
}
