// Sizes over time, as stacked bands, with a cursor that the mouse and the arrow keys move.

/** A band with no hue is grey. */
const bandLook = ({ hue }) => (hue === undefined ? { class: 'band rest' } : { class: 'band', style: `--hue:${hue}` });

const legendRow = (band, label, amount) => element('div.key', element('span', bandLook(band)), label, sizeCell(amount));

class Plot {
  static height = 190;
  static margin = { left: 66, right: 8, top: 20, bottom: 24 };

  /** `onChoice` is told which point the cursor is at. */
  constructor(container, onChoice) {
    Object.assign(this, { container, onChoice });
    container.onmousemove = event => {
      const x = event.clientX - container.getBoundingClientRect().left;
      const distances = this.data.points.map(({ position }) => Math.abs(this.x(position) - x));
      this.choose(distances.indexOf(Math.min(...distances)));
    };
    container.onkeydown = event => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step && !event.altKey && this.data.points[this.chosen + step]) this.choose(this.chosen + step);
    };
    new ResizeObserver(() => this.data && this.width !== container.clientWidth && this.draw()).observe(container);
  }

  /**
   * `points` each have a `position` from 0 to 1 and a `label`, and `bands` have `sizes`, one for each point. With a
   * `halfStep`, a point stands for an interval. A `peak` has a `point`, `bytes` and a `label`.
   */
  show({ points, bands, halfStep = 0, peak }, chosen) {
    this.data = { points, bands, halfStep, peak };
    this.chosen = chosen;
    this.draw();
  }

  x(position) {
    const { left, right } = Plot.margin;
    return left + position * (this.width - left - right);
  }

  y(bytes) {
    const { height, margin } = Plot;
    return height - margin.bottom - bytes / this.ceiling * (height - margin.top - margin.bottom);
  }

  draw() {
    const { points, bands, peak } = this.data;
    const highest = Math.max(4, peak?.bytes ?? 0, ...points.map((_, i) => sumOf(bands, band => band.sizes[i])));
    const step = 2 ** Math.ceil(Math.log2(highest / 5));
    this.ceiling = step * Math.ceil(highest / step);
    this.width = this.container.clientWidth;
    this.cursor = shape('line', { class: 'cursor', y1: Plot.margin.top, y2: this.y(0) });
    refill(this.container, shape('svg', { width: this.width, height: Plot.height },
                                 this.grid(step), this.polygons(), this.timeAxis(), this.cursor, peak && this.peakMark()));
    this.choose(this.chosen);
  }

  grid(step) {
    return Array.from({ length: this.ceiling / step + 1 }, (_, line) => {
      const y = this.y(line * step);
      return [shape('line', { class: 'grid', x1: this.x(0), x2: this.x(1), y1: y, y2: y }),
              shape('text', { x: this.x(0) - 8, y: y + 4, 'text-anchor': 'end' }, rounded(line * step))];
    });
  }

  polygons() {
    const { points, bands, halfStep } = this.data;
    const edge = levels => levels.flatMap((bytes, i) =>
      [-halfStep, halfStep].map(offset => `${this.x(points[i].position + offset)},${this.y(bytes)}`));
    let floor = points.map(() => 0);
    return bands.map(band => {
      const below = edge(floor).reverse();
      floor = floor.map((bytes, i) => bytes + band.sizes[i]);
      return shape('polygon', { ...bandLook(band), points: [...edge(floor), ...below].join(' ') });
    });
  }

  timeAxis() {
    const { points, halfStep } = this.data;
    let labelled = Infinity;
    return [...points].reverse().map(({ position, label }) => {
      const x = this.x(position + halfStep);
      const tick = shape('circle', { class: 'tick', cx: x, cy: this.y(0), r: 2 });
      if (labelled - x < 90) return halfStep === 0 && tick;
      const anchor = labelled === Infinity ? 'end' : 'middle';
      labelled = x;
      return [tick, shape('text', { x, y: Plot.height - 6, 'text-anchor': anchor }, label)];
    });
  }

  peakMark() {
    const { point, bytes, label } = this.data.peak;
    const { position } = this.data.points[point];
    const [x, y] = [this.x(position), this.y(bytes)];
    const [anchor, gap] = position < 0.5 ? ['start', 8] : ['end', -8];
    return shape('g', { class: 'peak' }, shape('circle', { cx: x, cy: y, r: 4 }),
                 shape('text', { x: x + gap, y: y - 6, 'text-anchor': anchor }, label));
  }

  choose(point) {
    this.chosen = point;
    const x = this.x(this.data.points[point].position);
    fill(this.cursor, { x1: x, x2: x });
    this.onChoice(point);
  }
}
