// Sorts a table by a click on a heading, and searches all of them.

const unitSizes = {
  ns: 1,
  us: 1e3,
  'µs': 1e3,
  ms: 1e6,
  s: 1e9
};

/** NaN for a cell that holds no number. */
function numberIn(text) {
  const parts = /^([-+]?[\d,.]+(?:e[-+]?\d+)?) ?(\S*)/.exec(text);
  return parts ? parseFloat(parts[1].replaceAll(',', '')) * (unitSizes[parts[2]] || 1) : NaN;
}

function sortBy(heading) {
  const table = heading.closest('table');
  const isText = heading.classList.contains('t');
  const before = heading.getAttribute('aria-sort');
  const sign = (before ? before === 'descending' : isText) ? 1 : -1;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute('aria-sort');
  heading.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
  const keyed = [...table.tBodies[0].rows].map(row => {
    const text = row.cells[heading.cellIndex].textContent;
    return {row, text, number: numberIn(text)};
  });
  const collator = new Intl.Collator('en', {numeric: true});
  // What was not measured is last in either order.
  const byNumber = (a, b) => Number.isNaN(a.number) - Number.isNaN(b.number) || sign * (a.number - b.number) || 0;
  keyed.sort(isText ? (a, b) => sign * collator.compare(a.text, b.text) : byNumber);
  table.tBodies[0].append(...keyed.map(entry => entry.row));
}

for (const heading of document.querySelectorAll('.table th')) {
  heading.tabIndex = 0;
  heading.addEventListener('click', () => sortBy(heading));
  heading.addEventListener('keydown', event => event.key === 'Enter' && sortBy(heading));
}

// A terminal has names last, since they may be long. Here they can wrap, and are read first.
for (const table of document.querySelectorAll('.table table')) {
  const headings = [...table.tHead.rows[0].cells];
  const names = headings.findIndex(heading => /^(Name|Range|Operation|Function)$/.test(heading.textContent));
  if (names < 0 || headings[0].classList.contains('t') || table.closest('#stutter_sum')) continue;
  for (const row of table.rows) row.prepend(row.cells[names]);
}
for (const cell of document.querySelectorAll('.table td.t'))
  cell.classList.toggle('long', cell.textContent.length > 48);

const noMatch = add(document.getElementById('search'), 'span', {class: 'note', hidden: ''}, 'No row has that.');
document.querySelector('#search input').addEventListener('input', event => {
  const words = event.target.value.toLowerCase().split(/\s+/);
  for (const section of document.querySelectorAll('.table')) {
    const rows = [...section.querySelectorAll('tbody tr')];
    for (const row of rows) {
      const text = [...row.cells].map(cell => cell.textContent).join('\n').toLowerCase();
      row.hidden = !words.every(word => text.includes(word));
    }
    section.hidden = rows.every(row => row.hidden);
  }
  noMatch.hidden = document.querySelector('.table:not([hidden])') !== null;
});
