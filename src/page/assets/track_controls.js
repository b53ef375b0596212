// The timeline of the whole run, with Perfetto's keys and gestures.

const timelineHelp =
    'W and S zoom, and A and D move. So do Ctrl with the wheel, and Shift with a drag. After a click here, ' +
    'the wheel alone zooms. A click chooses an event, a drag sums a range on the tracks that it crosses, and F zooms to either.';

class Timeline {
  constructor(section, run, slowFrames) {
    this.run = run;
    this.view = {from: run.begin, to: run.end, scroll: 0, palette: readPalette(), slowFrames};
    const [card, head] = addCard(section, 'Timeline');
    addTimelineKeys(head);
    this.place = add(head, 'span', {class: 'note', id: 'in-view'});
    this.search = add(head, 'input', {type: 'search', placeholder: 'Find events', 'aria-label': 'Find events'});
    this.found = add(head, 'span', {class: 'note', id: 'found'});
    add(head, 'button', {}, 'All').addEventListener('click', () => this.show(run.begin, run.end));
    this.scroller = add(card, 'div', {class: 'tracks'});
    const all = add(this.scroller, 'div', {style: `height: ${run.height + axisHeight}px`});
    this.canvas = add(all, 'canvas', {tabindex: 0, role: 'img', 'aria-label': 'The timeline of the whole run'});
    this.view.context = this.canvas.getContext('2d', {alpha: false});
    add(card, 'p', {class: 'note'}, timelineHelp);
    addTimelineLimits(card, run);
    this.details = add(card, 'div', {id: 'chosen'});

    new ResizeObserver(() => this.resize()).observe(this.scroller);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
      this.view.palette = readPalette();
      this.repaint();
    });
    this.scroller.addEventListener('scroll', () => this.repaint());
    this.followPointer();
    this.followKeys();
    this.resize();
  }

  resize() {
    const {view, canvas} = this;
    view.width = Math.max(this.scroller.clientWidth, titleWidth + 50);
    view.height = this.scroller.clientHeight;
    Object.assign(canvas, {width: view.width * devicePixelRatio, height: view.height * devicePixelRatio});
    Object.assign(canvas.style, {width: `${view.width}px`, height: `${view.height}px`});
    view.context.scale(devicePixelRatio, devicePixelRatio);
    this.paint();
  }

  paint() {
    this.isDue = false;
    this.view.scroll = this.scroller.scrollTop;
    paintTimeline(this.run, this.view);
  }

  repaint() {
    if (!this.isDue) requestAnimationFrame(() => this.paint());
    this.isDue = true;
  }

  show(from, to) {
    const {run, view} = this, length = Math.min(run.end - run.begin, Math.max(to - from, 100));
    view.from = Math.max(run.begin, Math.min((from + to - length) / 2, run.end - length));
    view.to = view.from + length;
    this.place.textContent = `${duration(length)} from ${clockTime(run, view.from, length / 100)}`;
    this.repaint();
  }

  /** The time under the pointer stays where it is. */
  zoom(factor) {
    const {from, to} = this.view,
                 at = this.pointer >= titleWidth ? timeScale(this.view).valueAt(this.pointer) : (from + to) / 2;
    if ((to - from) * factor >= 100) this.show(at - (at - from) * factor, at + (to - at) * factor);
  }

  move(share) {
    const {from, to} = this.view;
    this.show(from + (to - from) * share, to + (to - from) * share);
  }

  choose(chosen) {
    Object.assign(this.view, {chosen, range: undefined, chosenArrows: chosen && arrowsOf(this.run, chosen)});
    this.details.replaceChildren();
    if (chosen) showEvent(this.details, this.run, chosen, this.view.chosenArrows);
    this.repaint();
  }

  goTo(event) {
    if (!event) return;
    const {row, index} = event, margin = (row.ends[index] - row.starts[index]) / 2 || 5e5;
    this.choose(event);
    this.show(row.starts[index] - margin, row.ends[index] + margin);
    const above = row.top - this.scroller.scrollTop;
    if (above < 0 || above > this.view.height - 2 * axisHeight)
      this.scroller.scrollTop = row.top - this.view.height / 2;
  }

  goToFrame(number) {
    const frame = findFrame(this.run, number);
    this.goTo(frame);
    this.found.textContent = frame?.row.amounts[frame.index] === number ? '' : `The page has no frame ${number}`;
  }

  /** To the longest event of this name. Returns whether there is one. */
  goToName(name, isOnGpu) {
    const wanted = this.run.labels.map(([text, kind]) => text === name && (kind === 'gpu') === isOnGpu);
    const event = findEvent(this.run, wanted);
    this.goTo(event);
    return event !== undefined;
  }

  /** What the pointer is at: a time, a height among the rows, and perhaps an event. */
  locate(pointer) {
    const {run, view} = this, [left, top] = pointerIn(this.canvas, pointer), x = timeScale(view);
    const time = x.valueAt(Math.max(titleWidth, Math.min(view.width, left))), y = top - axisHeight + view.scroll;
    const row = top >= axisHeight && run.rows.find(each => y >= each.top && y < each.top + each.height);
    const index = row && left >= titleWidth ? eventAt(row, time, x.valueAt(3) - x.valueAt(0)) : -1;
    return {left, time, y, row, isOnAxis: top < axisHeight, event: index >= 0 ? {row, index} : undefined};
  }

  /** A drag along the axis or the frames takes all tracks. */
  rangeBetween(start, end) {
    const all = this.run.groups, [top, bottom] = [Math.min(start.y, end.y), Math.max(start.y, end.y)];
    const crossed = all.filter(group => group.bottom > top && group.top <= bottom);
    const takesAll = start.isOnAxis || crossed.every(group => group.rows[0].content === 'numbered');
    return {from: Math.min(start.time, end.time), to: Math.max(start.time, end.time), groups: takesAll ? all : crossed};
  }

  followPointer() {
    const {canvas, view, run} = this;
    let start, isDrag;
    explain(canvas, pointer => {
      const {event, row, left} = this.locate(pointer);
      return start ? '' : event ? describeEvent(run, event) : row && left < titleWidth ? row.group.name : '';
    });
    canvas.addEventListener('pointerdown', pointer => {
      if (pointer.button !== 0) return;
      start = {...this.locate(pointer), moves: pointer.shiftKey};
      isDrag = false;
      canvas.setPointerCapture(pointer.pointerId);
    });
    canvas.addEventListener('pointermove', pointer => {
      const now = this.locate(pointer);
      this.pointer = now.left;
      isDrag ||= start && Math.abs(now.left - start.left) >= 4;
      if (!start || !isDrag) return;
      if (start.moves) return this.move((start.time - now.time) / (view.to - view.from));
      Object.assign(view, {range: this.rangeBetween(start, now), chosen: undefined, chosenArrows: undefined});
      this.repaint();
    });
    canvas.addEventListener('pointerup', () => {
      if (start && !isDrag) this.choose(start.event);
      if (start && isDrag && !start.moves && view.range.to > view.range.from) showRange(this.details, run, view.range);
      start = undefined;
    });
    canvas.addEventListener('pointerleave', () => this.pointer = undefined);
    canvas.addEventListener('wheel', wheel => {
      const {left} = this.locate(wheel), isSideways = Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY);
      // Otherwise the wheel scrolls the tracks and the page, as the reader expects on the way down.
      if (left < titleWidth || !(isSideways || wheel.ctrlKey || document.activeElement === canvas)) return;
      wheel.preventDefault();
      this.pointer = left;
      if (isSideways) return this.move(wheel.deltaX / view.width);
      this.zoom(2 ** (Math.max(-100, Math.min(100, wheel.deltaY * (wheel.deltaMode ? 30 : 1))) / 200));
    }, {passive: false});
  }

  followKeys() {
    const {view, run, search} = this;
    const actions = {
      KeyW: () => this.zoom(0.7),
      KeyS: () => this.zoom(1 / 0.7),
      KeyA: () => this.move(-0.1),
      KeyD: () => this.move(0.1),
      KeyF: () => view.range ? this.show(view.range.from, view.range.to) : this.goTo(view.chosen),
      Escape: () => this.choose(undefined)
    };
    document.addEventListener('keydown', key => {
      if (!key.target.matches('input[type=search]') && !(key.ctrlKey || key.metaKey || key.altKey))
        actions[key.code]?.();
    });
    search.addEventListener('input', () => {
      const words = search.value.trim().toLowerCase();
      view.wanted = words ? wantedBy(run, words) : undefined;
      const count = words ? countEvents(run, view.wanted) : 0;
      if (!count) view.wanted = undefined;
      this.found.textContent = /^frame \d+$/.test(words) ? 'Enter goes there' :
          count                                          ? `${grouped(count)} found; Enter goes to the next` :
                                                           words && 'None found';
      this.repaint();
    });
    search.addEventListener('keydown', key => {
      const frame = /^frame (\d+)$/i.exec(search.value.trim());
      if (key.key === 'Enter' && frame) return this.goToFrame(Number(frame[1]));
      if (key.key !== 'Enter' || !view.wanted) return;
      const step = key.shiftKey ? -1 : 1, from = view.chosen?.row.starts[view.chosen.index] ?? view.from - 1;
      this.goTo(
          findEvent(run, view.wanted, from, step) ??
          findEvent(run, view.wanted, step > 0 ? run.begin - 1 : run.end + 1, step));
    });
  }
}

/** It is there once its data is unpacked, which the rest of the page does not wait for. */
let timeline;

async function addWholeTimeline(slow) {
  const section = document.getElementById('timeline'), run = await unpackTimeline(data.timeline);
  timeline = new Timeline(section, run, rowOfFrames(run, new Set(slow.map(frame => frame.frame))));
  timeline.show(run.begin, run.end);

  const names = new Set(run.labels.map(([text]) => text));
  for (const row of document.querySelectorAll('.table:not(#frame_slow, #summary) tbody tr')) {
    const name = [...row.querySelectorAll('.t')].map(cell => cell.textContent).find(text => names.has(text));
    if (name === undefined) continue;
    const isOnGpu = /gpu/.test(row.closest('.table').id);
    row.classList.add('opens');
    row.addEventListener('click', () => {
      if (timeline.goToName(name, isOnGpu) || timeline.goToName(name, !isOnGpu)) section.scrollIntoView();
    });
  }
}
