// Elements and controls. The report's text enters the page only as text nodes and as values of attributes.

const byId = id => document.getElementById(id);

/** Children may be in lists, and those that are empty or false are left out. */
function fill(node, attributes, ...children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

/** `element('span.name', {title}, child...)`. The attributes may be left out. */
function element(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  return fill(node, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

function button(classes, label, onClick) {
  const node = element(`button.${classes}`, { type: 'button' }, label);
  node.onclick = () => onClick(node);
  return node;
}

/** Fills a row of buttons of which one is pressed. `options` has a value and a label for each. */
function choice(container, options, chosen, onChoice) {
  const focused = container.contains(document.activeElement) && document.activeElement.dataset.value;
  refill(container, options.map(([value, label]) =>
    fill(button('', label, () => onChoice(value)), { 'data-value': value, 'aria-pressed': value === chosen })));
  [...container.children].find(option => option.dataset.value === focused)?.focus({ preventScroll: true });
}

/** Moves the keyboard's focus to a row, though it may be no control. */
function focusOn(row) {
  const target = row.matches('details') ? row.firstChild : fill(row, { tabindex: -1 });
  target.focus({ preventScroll: true });
}

/** Brings an element to the top of the window, below the header. */
function reveal(node) {
  const header = document.querySelector('header');
  node.style.scrollMarginTop = `${8 + (getComputedStyle(header).position === 'sticky' ? header.offsetHeight : 0)}px`;
  node.scrollIntoView({ block: 'start' });
}

/** One page of a long list, between buttons that add more: that with the index `wanted`, or the first if that is -1. */
function pagedRows(items, render, pageSize, wanted = 0) {
  const rows = (first, end) => items.slice(first, end).map((item, i) => render(item, first + i));
  const step = 4 * pageSize;
  const replace = (node, above, fresh, below) => {
    node.replaceWith(...[above, ...fresh, below].filter(Boolean));
    focusOn(fresh[0]);
    fresh[0].scrollIntoView({ block: 'nearest' });
  };
  const later = end => end < items.length && button('more', `Show more (${grouped(items.length - end)} left)`,
    node => replace(node, null, rows(end, end + step), later(end + step)));
  const earlier = first => first > 0 && button('more', `Show earlier (${grouped(first)} left)`,
    node => replace(node, earlier(first - step), rows(Math.max(first - step, 0), first), null));
  const first = Math.max(wanted - wanted % pageSize, 0);
  return [earlier(first), rows(first, first + pageSize), later(first + pageSize)];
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

/** Whether it worked. A page that is served over plain HTTP has only the older way. */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    document.oncopy = event => {
      event.clipboardData.setData('text/plain', text);
      event.preventDefault();
    };
    const copied = document.execCommand('copy');
    document.oncopy = null;
    return copied;
  }
}

function copyButton(classes, label, makeText) {
  return button(classes, label, async node => {
    node.textContent = await copy(makeText()) ? 'Copied' : 'The browser would not copy';
    node.onblur = node.onmouseleave = () => { node.textContent = label; };
  });
}
