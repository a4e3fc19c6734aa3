// The flame graph, with its root at the top.

class Flame {
  static rowHeight = 24;
  static narrowestPixels = 4;
  /** Siblings too narrow to draw are bundled, into pieces of this share of the width that can be zoomed into. */
  static bundleShare = 0.1;

  constructor(container, detail) {
    Object.assign(this, { container, detail, boxes: [] });
    const boxAt = event => this.boxes[event.target.dataset.box];
    container.onclick = event => boxAt(event) && this.zoom(boxAt(event).node);
    container.onmouseover = event => boxAt(event) && this.describe(boxAt(event).node);
    container.onmouseleave = () => this.current && this.describe(this.current.node);
    container.onkeydown = event => this.press(event);
  }

  show(root, measure, search) {
    Object.assign(this, { root, measure, search });
    this.container.className = measure;
    this.zoom(root);
  }

  highlight(search) {
    this.search = search;
    this.draw();
  }

  zoom(node, current = node) {
    this.top = node;
    this.draw(current);
  }

  draw(current = this.current?.node) {
    this.boxes = [];
    this.rows = [];
    this.current = null;
    if (this.root.bytes === 0) {
      this.container.style.height = '';
      this.container.replaceChildren(element('p.empty', 'Nothing to show.'));
      this.detail.replaceChildren();
      return;
    }
    const outer = [];
    for (let node = this.top.parent; node; node = node.parent) outer.unshift(node);
    this.narrowest = this.top.bytes * Flame.narrowestPixels / Math.max(this.container.clientWidth, 200);
    this.place(this.top, 0, outer.reduce((parent, node) => this.addBox(node, 0, this.top.bytes, parent), null));
    this.container.replaceChildren();
    for (const [number, box] of this.boxes.entries()) {
      this.container.append(box.element = this.render(box, number, number < outer.length));
    }
    this.container.style.height = `${this.rows.length * Flame.rowHeight}px`;
    this.select(this.boxes.find(box => box.node === current) ?? this.boxes[outer.length]);
  }

  addBox(node, start, width, parent) {
    const box = { node, start, width, parent, row: parent ? parent.row + 1 : 0 };
    if (parent) parent.firstChild ??= box;
    (this.rows[box.row] ??= []).push(box);
    this.boxes.push(box);
    return box;
  }

  place(node, start, parent) {
    const box = this.addBox(node, start, node.bytes, parent);
    if (node.isBundle && node !== this.top) return;
    for (const child of this.wideChildren(node)) {
      this.place(child, start, box);
      start += child.bytes;
    }
  }

  wideChildren(parent) {
    const wide = [];
    let narrow = [];
    let bytes = 0;
    const bundle = () => {
      if (bytes >= this.narrowest) {
        wide.push({ isBundle: true, parent, bytes, children: narrow, blocks: sumOf(narrow, node => node.blocks),
                    members: narrow.flatMap(node => node.members), step: remark(`${grouped(narrow.length)} small`) });
      }
      narrow = [];
      bytes = 0;
    };
    for (const child of parent.children) {
      child.parent = parent;  // It may last have been seen in a bundle.
      if (child.bytes >= this.narrowest) {
        wide.push(child);
      } else {
        narrow.push(child);
        if ((bytes += child.bytes) >= this.top.bytes * Flame.bundleShare) bundle();
      }
    }
    bundle();
    return wide;
  }

  matches({ step, isBundle, children }) {
    if (isBundle) return children.some(child => this.matches(child));
    return this.search.frames.has(step.frame ?? step) || (step.isRoot && this.search.finds(step.name));
  }

  render({ node, start, width, row }, number, isOuter) {
    const { name, origin, isRoot } = node.step;
    const box = element('div.frame', { id: `box-${number}`, 'data-box': number, role: 'treeitem', 'aria-level': row + 1,
                                       'aria-label': `${name}, ${size(node.bytes)}` });
    if (width > 6 * this.narrowest) box.textContent = name;
    if (isOuter || node === this.root) box.classList.add('outer');
    else if (node.isBundle) box.classList.add('bundle');
    else if (origin === 0 && !isRoot) box.classList.add('library');
    if (this.search.text && this.matches(node)) box.classList.add('match');
    else if (this.search.text && !node.members.some(sample => this.search.findsSample(sample))) box.classList.add('dim');
    const shift = [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 997, 0) % 25 - 12;
    box.style.cssText = `top:${row * Flame.rowHeight}px;left:${100 * start / this.top.bytes}%;` +
                        `width:${100 * width / this.top.bytes}%;--shift:${shift}`;
    return box;
  }

  select(box) {
    this.current?.element.classList.remove('current');
    this.current = box;
    box.element.classList.add('current');
    this.container.setAttribute('aria-activedescendant', box.element.id);
    this.describe(box.node);
  }

  describe({ step, bytes, blocks }) {
    const sign = this.measure === 'growth' ? '+' : '';
    this.detail.replaceChildren(
      sizeCell(bytes, sign),
      element('span.faint', `${percent(bytes, this.root.bytes)} · ${sign && plus(blocks)}${counted(blocks, 'block')}`),
      element('span.name', step.signature || step.name),
      element('span.place', step.place === step.name ? '' : step.place));
  }

  press(event) {
    const box = this.current;
    if (!box || event.altKey || event.ctrlKey || event.metaKey) return;
    const beside = offset => this.rows[box.row][this.rows[box.row].indexOf(box) + offset];
    const move = target => target && this.select(target);
    const action = {
      ArrowLeft: () => move(beside(-1)),
      ArrowRight: () => move(beside(1)),
      ArrowUp: () => move(box.parent),
      ArrowDown: () => move(box.firstChild),
      Enter: () => this.zoom(box.node),
      ' ': () => this.zoom(box.node),
      Backspace: () => this.zoom(this.top.parent ?? this.root, box.node),
      Escape: () => this.zoom(this.root, box.node),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
    this.current.element.scrollIntoView({ block: 'nearest' });
  }
}
