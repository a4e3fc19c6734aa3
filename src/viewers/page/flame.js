// The flame graph, with its root at the top.

class Flame {
  static rowHeight = 24;
  static letterPixels = 7.5;
  static narrowestPixels = 4;
  /** Siblings too narrow to draw are bundled, into pieces of this share of the width that can be zoomed into. */
  static bundleShare = 0.1;

  /** `onZoom` is told of the node that the reader wants at the top, and is to `show` it. */
  constructor(container, detail, onZoom) {
    Object.assign(this, { container, detail, onZoom, boxes: [] });
    const boxAt = event => this.boxes[event.target.closest('.frame')?.dataset.box];
    container.onclick = event => boxAt(event) && onZoom(boxAt(event).node);
    container.onmouseover = event => boxAt(event) && this.describe(boxAt(event).node);
    container.onmouseleave = () => this.describe(this.current.node);
    container.onkeydown = event => this.press(event);
  }

  /** Shares are of `whole`, which has a `weight` and a `name`, however the tree was narrowed. */
  show(top, whole) {
    Object.assign(this, { top, whole });
    this.draw(top);
  }

  draw(current = this.current.node) {
    this.boxes = [];
    this.rows = [];
    const outer = [];
    for (let node = this.top.parent; node; node = node.parent) outer.unshift(node);
    this.span = Math.max(this.top.weight, 1);
    this.pixel = this.span / Math.max(this.container.clientWidth, 200);
    this.place(this.top, 0, outer.reduce((parent, node) => this.addBox(node, 0, this.span, parent), null));
    this.container.replaceChildren();
    for (const [number, box] of this.boxes.entries()) {
      this.container.append(box.element = this.render(box, number, number < outer.length));
    }
    this.container.style.height = `${this.rows.length * Flame.rowHeight}px`;
    this.select(this.boxOf(current) ?? this.boxes[outer.length]);
  }

  boxOf(node) { return this.boxes.find(box => box.node === node); }

  addBox(node, start, width, parent) {
    const box = { node, start, width, parent, row: parent ? parent.row + 1 : 0 };
    if (parent) (parent.children ??= []).push(box);
    (this.rows[box.row] ??= []).push(box);
    this.boxes.push(box);
    return box;
  }

  place(node, start, parent) {
    const box = this.addBox(node, start, node === this.top ? this.span : node.weight, parent);
    if (node.isBundle && node !== this.top) return;
    for (const child of this.wideChildren(node)) {
      this.place(child, start, box);
      start += child.weight;
    }
  }

  wideChildren(parent) {
    const narrowest = this.pixel * Flame.narrowestPixels;
    const wide = [];
    let narrow = [];
    let weight = 0;
    const bundle = () => {
      if (weight >= narrowest) wide.push(narrow[0].parent.bundle(narrow));
      narrow = [];
      weight = 0;
    };
    for (const child of parent.children) {
      if (child.weight >= narrowest) {
        wide.push(child);
      } else {
        narrow.push(child);
        if ((weight += child.weight) >= this.span * Flame.bundleShare) bundle();
      }
    }
    bundle();
    return wide;
  }

  matches(node, search) {
    if (node.isBundle) return node.children.some(child => this.matches(child, search));
    return node.places.some(({ step }) => ('stack' in step ? search.findsSite(step.stack) : search.namesFrame(step)));
  }

  /** A name may be cut, but an offset is whole or absent. Namesakes side by side say which file they are from. */
  label({ node: { step }, width, parent }) {
    const letters = width / this.pixel / Flame.letterPixels - 1;
    const [file, position = ''] = splitPlace(step.place);
    if (!step.signature) return letters > position.length + 1 && [element('span', file), element('span.position', position)];
    const isNamesake = ({ node }) => node.step.name === step.name && splitPlace(node.step.place)[0] !== file;
    return letters > 2 && element('span', parent?.children.some(isNamesake) ? `${step.name} (${file})` : step.name);
  }

  render(box, number, isOuter) {
    const { node, start, width, row } = box;
    const { name, isLibrary } = node.step;
    const words = `${name}, ${figureOf(node.amount, node.tree.unit)}`;
    const frame = element('div.frame', { id: `box-${number}`, 'data-box': number, role: 'treeitem', 'aria-level': row + 1,
                                         'aria-label': words, title: words }, this.label(box));
    if (isOuter || !node.parent) frame.classList.add('outer');
    else if (node.isBundle) frame.classList.add('bundle');
    else if (isLibrary) frame.classList.add('library');
    const search = Search.current;
    if (!node.parent) frame.classList.add('about-search');
    else if (search.text && this.matches(node, search)) frame.classList.add('match');
    else if (!node.members.some(sample => search.findsSample(sample))) frame.classList.add('dim');
    const shift = [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 997, 0) % 25 - 12;
    frame.style.cssText = `top:${row * Flame.rowHeight}px;left:${100 * start / this.span}%;` +
                          `width:${100 * width / this.span}%;--shift:${shift}`;
    return frame;
  }

  select(box) {
    this.current?.element.classList.remove('current');
    this.current = box;
    box.element.classList.add('current');
    this.container.setAttribute('aria-activedescendant', box.element.id);
    this.describe(box.node);
  }

  /** A function with several lines has each one's own part beside it. */
  describe(node) {
    const mostPlaces = 4;
    const { step, amount, weight, tree: { unit } } = node;
    const places = node.places.filter(place => place.step.place);
    const other = unit === 'bytes' ? blocksOf(amount) : amount.bytes > 0 && sizeOf(amount);
    const share = `${percent(weight, this.whole.weight)} of ${this.whole.name}`;
    const part = place =>
      element('span.part', placeCell(place.step), places.length > 1 && ` ${figureOf(place.amount, unit)}`);
    refill(this.detail,
      element('span.size', figureOf(amount, unit)),
      element('span.faint.share', other ? `${share} · ${other}` : share),
      node.parent && step.signature && element('span.name', { title: step.signature }, step.name),
      places.slice(0, mostPlaces).map(part),
      places.length > mostPlaces && element('span.faint', `and ${counted(places.length - mostPlaces, 'more line')}`));
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const box = this.current;
    const beside = offset => this.rows[box.row][this.rows[box.row].indexOf(box) + offset];
    const move = target => target && this.select(target);
    const zoomOut = node => {
      this.onZoom(node);
      move(this.boxOf(box.node));
    };
    const action = {
      ArrowLeft: () => move(beside(-1)),
      ArrowRight: () => move(beside(1)),
      ArrowUp: () => move(box.parent),
      ArrowDown: () => move(box.children?.[0]),
      Enter: () => this.onZoom(box.node),
      ' ': () => this.onZoom(box.node),
      Backspace: () => zoomOut(this.top.parent ?? this.top),
      Escape: () => zoomOut(this.boxes[0].node),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
    this.current.element.scrollIntoView({ block: 'nearest' });
  }
}
