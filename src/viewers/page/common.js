// The report's data, and what all parts of the page use to show it. Its text enters the page only as text nodes.

const report = JSON.parse(document.getElementById('data').textContent);
const frames = report.frames;
const stacks = report.stacks.map(([calls, landmark, label, truncated]) =>
  ({ calls: calls.map(number => frames[number]), landmark, label, truncated }));
const measures = ['leaked', 'reachable', 'growth'];
const samples = { leaked: [], reachable: [], growth: [] };
for (const [measure, stack, bytes, blocks, holder, chain] of report.samples) {
  samples[measures[measure]].push({ stack, bytes, blocks, holder, chain });
}

const byId = id => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** `element('span.name.clip', {title}, child...)`. The attributes may be left out, and so are children that are empty. */
function element(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  return fill(node, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const grouped = number => number.toLocaleString('en');
const counted = (count, noun) => `${grouped(count)} ${noun}${Math.abs(count) === 1 ? '' : 's'}`;
const plus = number => (number > 0 ? '+' : '');
const sumOf = (items, valueOf) => items.reduce((sum, item) => sum + valueOf(item), 0);
const percent = (part, whole) => `${whole ? (100 * part / whole).toFixed(part * 1000 < whole ? 2 : 1) : 0}%`;

function size(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  let unit = 0;
  for (; Math.abs(bytes) >= 1024 && unit + 1 < units.length; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit > 0 && Math.abs(bytes) < 100 ? 1 : 0)} ${units[unit]}`;
}

const sizeCell = (bytes, sign = '') => element('span.size', { title: `${grouped(bytes)} bytes` }, sign + size(bytes));

/** Stands where a frame would, in a tree. */
const remark = name => ({ name, place: '', origin: 0 });
const noStack = remark('(no stack)');

/** The frame that stands for a stack. */
const landmarkOf = number => stacks[number]?.calls[stacks[number].landmark] ?? noStack;

/** Frames that are further from the user's own code than this are the library's. */
const nearestOrigin = stack => Math.max(...stack.calls.map(frame => frame.origin));

function siteCells(number) {
  const { name, place } = landmarkOf(number);
  const more = [place !== name && place, stacks[number]?.label].filter(Boolean).join(' · ');
  return [element('span.name.clip', { title: name }, name), element('span.place.clip', { title: more }, more)];
}

/** A row of buttons of which one is pressed. `options` maps values to labels. */
function choice(container, options, chosen, onChoice) {
  container.replaceChildren(...Object.entries(options).map(([value, label]) => {
    const button = element('button', { type: 'button', 'data-value': value, 'aria-pressed': value === chosen }, label);
    button.onclick = () => {
      for (const other of container.children) other.setAttribute('aria-pressed', other === button);
      onChoice(value);
    };
    return button;
  }));
}

/** Adds a long list a page at a time. */
function appendPaged(container, items, render, pageSize, start = 0) {
  const rows = items.slice(start, start + pageSize).map((item, i) => render(item, start + i));
  container.append(...rows);
  const left = items.length - start - rows.length;
  if (left > 0) {
    const more = element('button.more', { type: 'button' }, `Show more (${grouped(left)} left)`);
    more.onclick = () => {
      more.remove();
      appendPaged(container, items, render, 4 * pageSize, start + rows.length)[0].querySelector('summary')?.focus();
    };
    container.append(more);
  }
  return rows;
}

/** A disclosure whose body is made when it is first opened. */
function disclosure(classes, summary, makeBody, open) {
  const details = element(`details.${classes}`, summary);
  const complete = () => details.children.length > 1 || details.append(makeBody());
  details.addEventListener('toggle', complete);
  if (open) complete();
  details.open = open;
  return details;
}

/** What the user is looking for, in any case of letters. Each frame is tried once. */
class Search {
  constructor(text) {
    this.text = text.trim().toLowerCase();
    this.frames = new Set(this.text ? frames.filter(frame => this.finds(frame.name, frame.place, frame.path)) : []);
  }
  finds(...texts) { return texts.some(text => text?.toLowerCase().includes(this.text)); }
  findsStack(number) { return stacks[number]?.calls.some(frame => this.frames.has(frame)) ?? false; }
  findsHolder(holder, chain) {
    return this.finds(report.holders[holder]) || chain.some(link => this.frames.has(landmarkOf(link)));
  }
  findsSample({ stack, holder, chain }) { return !this.text || this.findsStack(stack) || this.findsHolder(holder, chain); }
}
