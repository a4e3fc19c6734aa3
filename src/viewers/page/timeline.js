// Size over time, as stacked bands: the sites that grew most, on top of the rest of the heap.

function duration(milliseconds) {
  const seconds = milliseconds / 1000;
  if (seconds < 1) return `${milliseconds} ms`;
  if (seconds < 120) return `${+seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${+(seconds / 60).toFixed(1)} min` : `${+(seconds / 3600).toFixed(1)} h`;
}

class Timeline {
  static hues = [32, 208, 158, 270, 56];
  static height = 190;
  static margin = { left: 66, right: 8, top: 8, bottom: 24 };

  constructor(container, legend, change) {
    Object.assign(this, { container, legend, moments: change.moments, chosen: change.moments.length - 1 });
    const sites = change.sites.slice(0, Timeline.hues.length).map((site, i) =>
      ({ sizes: site.sizes, hue: Timeline.hues[i], cells: () => siteCells(site.stack) }));
    const others = this.moments.map((moment, i) => moment.reachable - sumOf(sites, site => site.sizes[i]));
    const leaked = this.moments.map(moment => moment.leaked);
    this.growing = leaked.some(Boolean) ? [...sites, { sizes: leaked, hue: 354, cells: () => ['Leaked'] }] : sites;
    this.everything = [{ sizes: others, cells: () => ['All other sites'] }, ...this.growing];
    this.bands = this.everything;

    // Snapshots that are not in order of time, as of two runs, stand at equal steps.
    const times = this.moments.map(moment => moment.time - this.moments[0].time);
    this.inOrder = times.at(-1) > 0 && times.every((time, i) => i === 0 || time >= times[i - 1]);
    this.positions = times.map((time, i) => (this.inOrder ? time / times.at(-1) : i / (times.length - 1)));
    this.labels = times.map((time, i) => (this.inOrder ? duration(time) : `#${i + 1}`));

    container.onmousemove = event => {
      const distances = this.positions.map((_, i) =>
        Math.abs(this.x(i) - event.clientX + container.getBoundingClientRect().left));
      this.choose(distances.indexOf(Math.min(...distances)));
    };
    container.onkeydown = event => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step && this.moments[this.chosen + step]) this.choose(this.chosen + step);
    };
  }

  setScope(scope) {
    this.bands = this[scope];
    this.draw();
  }

  x(moment) {
    const { left, right } = Timeline.margin;
    return left + this.positions[moment] * (this.width - left - right);
  }

  draw() {
    const { height, margin } = Timeline;
    this.width = this.container.clientWidth;
    const peak = Math.max(4, ...this.moments.map((_, i) => sumOf(this.bands, band => band.sizes[i])));
    const step = 2 ** Math.ceil(Math.log2(peak / 5));
    const lines = Math.ceil(peak / step);
    const y = bytes => height - margin.bottom - bytes / (lines * step) * (height - margin.top - margin.bottom);
    const svg = shape('svg', { width: this.width, height });

    for (let line = 0; line <= lines; line++) {
      const level = y(line * step);
      svg.append(shape('line', { class: 'grid', x1: margin.left, x2: this.width - margin.right, y1: level, y2: level }),
                 shape('text', { x: margin.left - 8, y: level + 4, 'text-anchor': 'end' }, size(line * step)));
    }
    let floor = this.moments.map(() => 0);
    for (const band of this.bands) {
      const ceiling = floor.map((bytes, i) => bytes + band.sizes[i]);
      const edge = levels => levels.map((bytes, i) => `${this.x(i)},${y(bytes)}`);
      svg.append(shape('polygon', { ...Timeline.look(band), points: [...edge(ceiling), ...edge(floor).reverse()].join(' ') }));
      floor = ceiling;
    }
    let labelled = Infinity;
    for (let i = this.moments.length - 1; i >= 0; i--) {
      svg.append(shape('circle', { class: 'tick', cx: this.x(i), cy: y(0), r: 2 }));
      if (labelled - this.x(i) < 80) continue;
      const anchor = labelled === Infinity ? 'end' : 'middle';
      svg.append(shape('text', { x: labelled = this.x(i), y: height - 6, 'text-anchor': anchor }, this.labels[i]));
    }
    svg.append(this.cursor = shape('line', { class: 'cursor', y1: margin.top, y2: y(0) }));
    this.container.replaceChildren(svg);
    this.choose(this.chosen);
  }

  static look({ hue }) { return hue === undefined ? { class: 'band rest' } : { class: 'band', style: `--hue:${hue}` }; }

  choose(moment) {
    this.chosen = moment;
    fill(this.cursor, { x1: this.x(moment), x2: this.x(moment) }, []);
    const { time, reachable, leaked } = this.moments[moment];
    const clock = new Date(time).toLocaleTimeString('en-GB');
    this.legend.replaceChildren(
      element('p', `Snapshot ${moment + 1} of ${this.moments.length}, at ${clock}: ${size(reachable + leaked)}`),
      ...[...this.bands].reverse().map(band => element('div',
        element('span', Timeline.look(band)),
        element('span.clip', band.cells().flatMap(cell => [cell, ' '])),
        sizeCell(band.sizes[moment]))));
  }
}
